"""The runs of a comparison, each trained once and then found again by all that decides it."""

import hashlib
import inspect
import json
import pickle
import shutil
import tempfile
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from tasks.task import Task
from zoo.analysis.comparison import Run
from zoo.cells import registry
from zoo.console import muted
from zoo.errors import InputError
from zoo.serving.folder import HISTORY
from zoo.training.history import read_history
from zoo.training.run import model_name

VALIDATIONS = 40
_RUNS, _RESULT = "runs", "result.json"
_NOT_DECIDING = ("out", "threads", "devices", "train", "valid", "test")
"""The data counts by its content."""


def check_folder(out: Path) -> None:
    """Comparisons may share a folder with each other, but with nothing else."""
    if out.is_dir() and any(out.iterdir()) and not (out / _RUNS).is_dir():
        raise InputError(f"{out} holds files that are no comparison's; give another --out")


class Trials:
    """Model folders side by side. One appears under its name only once its run has ended."""

    def __init__(self, task: Task[Any, Any], out: Path, metric: str) -> None:
        self._task, self._folder, self._metric = task, out / _RUNS, metric
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"cannot write to {out} ({error.strerror}); give another --out"
            ) from None
        data = task.name, task.splits, task.tokenizer.config, task.vectors
        self._data = hashlib.sha256(pickle.dumps(data))

    def folder(self, options: Any) -> Path:
        """Where the run with these options is, or will be."""
        names = sorted(spec.name for spec in fields(options) if spec.name not in _NOT_DECIDING)
        digest = self._data.copy()
        digest.update(repr([(name, getattr(options, name)) for name in names]).encode())
        digest.update(_cell_source(options.cell).encode())
        return self._folder / f"{model_name(options)}-seed{options.seed}-{digest.hexdigest()[:10]}"

    def run(self, options: Any) -> Run:
        """Trains, unless that has been done."""
        folder = self.folder(options)
        if not (folder / _RESULT).exists():
            self._train(options, folder)
        result = json.loads((folder / _RESULT).read_bytes())
        history = read_history(folder / HISTORY)
        return Run.of(self._metric, history, seed=options.seed, model=str(folder), **result)

    def _train(self, options: Any, folder: Path) -> None:
        import keras

        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".unfinished-") as scratch:
            (unfinished := Path(scratch, "model")).mkdir()
            with muted():
                result = self._task.train(options, unfinished, VALIDATIONS)
            if result.ending == "interrupted":
                raise KeyboardInterrupt
            figures = {"ending": result.ending, "test": result.test}
            (unfinished / _RESULT).write_text(json.dumps(figures), "utf-8")
            if not (folder / _RESULT).exists():  # another comparison may have got there first
                shutil.rmtree(folder, ignore_errors=True)
                unfinished.rename(folder)
        keras.utils.clear_session()


def _cell_source(name: str) -> str:
    """A user who edits a cell must not get the runs of its last version."""
    if name in registry.BUILT_IN:
        return ""
    cell = registry.find(name).load()
    with suppress(OSError, TypeError):
        return inspect.getsource(inspect.getmodule(cell) or cell)
    return repr(id(cell))
