"""A run's history.jsonl: one line for each validation. Imports no framework."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from zoo.data.files import read_text
from zoo.errors import InputError
from zoo.parsing import parse_json
from zoo.types import Metrics

VALIDATIONS = 10
"""In a run, unless its options say otherwise."""

Ending = Literal["finished", "stopped early", "diverged", "interrupted"]


@dataclass(frozen=True)
class Checkpoint:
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


def read_history(path: Path) -> list[Checkpoint]:
    """Empty if the file is missing: a model works without it."""
    lines = read_text(path).splitlines() if path.exists() else []
    try:
        return [parse_json(Checkpoint, line) for line in lines if line]
    except InputError as error:
        raise InputError(f"{path} is damaged ({error}); delete it to go on without") from None
