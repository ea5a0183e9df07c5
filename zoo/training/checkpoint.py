"""All that an unfinished run needs to go on, in one file. Imports no framework."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from zoo.data.writing import replacing
from zoo.errors import InputError
from zoo.parsing import parse_json
from zoo.training.history import Validation

CHECKPOINT = "checkpoint.safetensors"

Arrays = Sequence[NDArray[Any]]


@dataclass
class Position:
    """How far a run has come."""

    random: str
    """The state, as JSON, in which the generator of batches began the current epoch."""
    step: int = 0
    steps_in_epoch: int = 0
    history: list[Validation] = field(default_factory=list)
    results: list[tuple[float, float]] = field(default_factory=list)
    """The loss and the gradient's norm of each step since the last validation."""
    tokens: int = 0
    seconds: float = 0.0


def write_checkpoint(folder: Path, position: Position, state: Arrays, best: Arrays) -> None:
    """`state` is that of `TrainStep`, and `best` the weights that have validated best, if any."""
    groups = {"state": state, "best": best}
    arrays = {
        f"{name}/{index}": np.asarray(array, order="C")
        for name, group in groups.items()
        for index, array in enumerate(group)
    }
    with replacing(folder / CHECKPOINT, "free some space, and go on with --resume") as file:
        file.write(safetensors.numpy.save(arrays, {"position": json.dumps(asdict(position))}))


def read_checkpoint(folder: Path, like: Arrays) -> tuple[Position, Arrays, Arrays]:
    """What `write_checkpoint` was given. The state must have the shapes of `like`."""
    try:
        with safetensors.safe_open(folder / CHECKPOINT, "np") as file:
            position, names = parse_json(Position, file.metadata()["position"]), file.keys()
            state, best = (
                [file.get_tensor(f"{group}/{n}") for n in range(sum(group in own for own in names))]
                for group in ("state", "best")
            )
        if [array.shape for array in state] != [array.shape for array in like]:
            raise ValueError("it is of another network")
    except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{folder / CHECKPOINT} is damaged ({error}); delete it to train from the start"
        ) from None
    return position, state, best
