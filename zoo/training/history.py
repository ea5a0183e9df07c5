"""A run's history.jsonl: one line for each validation. Imports no framework."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from zoo.data.files import own_file, read_lines
from zoo.data.writing import write_text
from zoo.errors import InputError
from zoo.parsing import parse_json
from zoo.types import Metrics

HISTORY = "history.jsonl"
VALIDATIONS = 10
"""In a run, unless its options say otherwise."""

Ending = Literal["finished", "stopped early", "diverged", "interrupted"]


@dataclass(frozen=True)
class Validation:
    """A validation, and the training since the one before. Gradient norms precede clipping."""

    step: int
    epoch: float
    learning_rate: float
    train_loss: float
    gradient_norm: float
    largest_gradient_norm: float
    clipped_share: float
    tokens: int
    train_seconds: float
    valid: Metrics


def write_history(folder: Path, history: Sequence[Validation]) -> None:
    """Replaces the file."""
    write_text(folder / HISTORY, "".join(f"{json.dumps(asdict(own))}\n" for own in history))


def read_history(folder: Path) -> list[Validation]:
    """Empty if the file is missing: a model works without it."""
    lines = read_lines(own_file(path)) if (path := folder / HISTORY).exists() else []
    try:
        return [parse_json(Validation, line) for line in lines if line]
    except InputError as error:
        raise InputError(f"{path} is damaged ({error}); delete it to go on without") from None
