"""The runs of a comparison, each trained once and then found again by all that decides it."""

import inspect
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasks.claims import claimed
from tasks.record import digest
from tasks.task import Task
from zoo.analysis.comparison import Run
from zoo.cells import registry
from zoo.console import muted
from zoo.data.writing import write_text
from zoo.errors import InputError
from zoo.training.history import read_history

VALIDATIONS = 40
_RUNS, _RESULT = "runs", "result.json"


def check_folder(out: Path) -> None:
    """Comparisons may share a folder with each other, but with nothing else."""
    if out.is_dir() and any(out.iterdir()) and not (out / _RUNS).is_dir():
        raise InputError(f"{out} holds files that are no comparison's; give another --out")


class Trials:
    """Model folders side by side."""

    def __init__(self, task: Task[Any, Any], out: Path, metric: str) -> None:
        self._task, self._folder, self._metric = task, out / _RUNS, metric
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"cannot write to {out} ({error.strerror}); give another --out"
            ) from None

    def folder(self, options: Any) -> Path:
        """Where the run with these options is, or will be."""
        record = self._task.record(options)
        key = digest([record.task, record.deciding(), record.data, _cell_source(options.cell)])
        return self._folder / f"{options.name}-seed{options.seed}-{key[:10]}"

    def run(self, options: Any) -> Run:
        """Trains whatever is left to train."""
        folder = self.folder(options)
        if not (folder / _RESULT).exists():
            self._train(options, folder)
        result, history = json.loads((folder / _RESULT).read_bytes()), read_history(folder)
        return Run.of(self._metric, history, seed=options.seed, model=str(folder), **result)

    def _train(self, options: Any, folder: Path) -> None:
        import keras

        with claimed(folder, "", resume=True), muted():
            result = self._task.train(options, folder, VALIDATIONS)
            if result.ending == "interrupted":
                raise KeyboardInterrupt
            write_text(folder / _RESULT, json.dumps({"ending": result.ending, "test": result.test}))
        keras.utils.clear_session()


def _cell_source(name: str) -> str:
    """A user who edits a cell must not get the runs of its last version."""
    if name in registry.BUILT_IN:
        return ""
    cell = registry.find(name).load()
    with suppress(OSError, TypeError):
        return inspect.getsource(inspect.getmodule(cell) or cell)
    return repr(id(cell))
