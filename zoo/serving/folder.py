"""The model folder: claiming one for a run, and writing a model into it."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.errors import InputError
from zoo.options import EncoderOptions

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

FORMAT = 1
RUNS = Path("saved_models")
CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "weights.safetensors"
HISTORY, CARD = "history.jsonl", "README.md"


@dataclass(frozen=True)
class Config:
    """The contents of config.json. The task's predictor gives `head` its type."""

    format: int
    task: str
    encoder: EncoderOptions
    head: dict[str, Any]


@contextmanager
def claimed(out: str | None, name: str) -> Iterator[Path]:
    """A folder that no other run has: `out`, else the first free of saved_models/NAME, NAME-2, …

    It is given up again if the run ends without a model.
    """
    numbered = (RUNS / (name if n == 1 else f"{name}-{n}") for n in itertools.count(1))
    for folder in [Path(out)] if out else numbered:
        existed = folder.exists()
        if _claim(folder):
            break
    else:
        raise InputError(f"{out} already holds files; give --out a new folder, or delete that one")
    try:
        yield folder
    finally:
        if not (folder / CONFIG).exists():
            for file in (HISTORY, TOKENIZER, WEIGHTS):
                (folder / file).unlink(missing_ok=True)
            if not existed:
                with suppress(OSError):
                    folder.rmdir()


def _claim(folder: Path) -> bool:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        return False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Of two runs that find the folder empty, only one can create this file.
        with suppress(FileExistsError):
            (folder / HISTORY).touch(exist_ok=False)
            return True
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror}); give --out another folder"
        ) from None
    return False


def save(model: "Predictor", folder: Path) -> None:
    """Writes the model. config.json comes last, so that a folder that has one is whole."""
    import safetensors.numpy

    weights = {name: weight.numpy() for name, weight in model.named_weights().items()}
    (folder / WEIGHTS).write_bytes(safetensors.numpy.save(weights))
    tokenizer = json.dumps(
        asdict(model.tokenizer.config), ensure_ascii=False, separators=(",", ":")
    )
    (folder / TOKENIZER).write_text(tokenizer, "utf-8")
    config = Config(FORMAT, model.task, model.options, asdict(model.head))
    unfinished = folder / f"{CONFIG}.part"
    unfinished.write_text(json.dumps(asdict(config), ensure_ascii=False, indent=2) + "\n", "utf-8")
    unfinished.replace(folder / CONFIG)
