"""A folder's run.json: what decides a run, so that only the same one can go on there."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.files import read_text
from zoo.data.writing import write_text
from zoo.errors import InputError
from zoo.fields import flag
from zoo.parsing import parse_json
from zoo.training.history import Ending

RECORD = "run.json"

_SPLITS = ("train", "valid", "test")
_FILES = (*_SPLITS, *(f"{split}_target" for split in _SPLITS), "vectors", "pretrained")
"""These count by their content."""
_MACHINE = ("threads", "devices", "processes", "process", "coordinator")


@dataclass(frozen=True)
class Record:
    """The settled options, a digest of each part of the data, and how the run ended, if it has."""

    task: str
    options: dict[str, str | bool | int | float | None]
    data: dict[str, str]
    ending: Ending | None = None

    @classmethod
    def of(cls, task: str, options: Any, data: dict[str, str]) -> "Record":
        """Examples that were given in memory are left out of the options."""
        values = {name: _plain(value) for name, value in vars(options).items()}
        return cls(task, {n: v for n, v in values.items() if n not in ("out", "resume")}, data)

    @classmethod
    def read(cls, folder: Path) -> "Record | None":
        """None if no run has begun there."""
        if not (path := folder / RECORD).is_file():
            return None
        try:
            return parse_json(cls, read_text(path))
        except InputError as error:
            raise InputError(
                f"{path} is damaged ({error}); train again, without --resume"
            ) from None

    def write(self, folder: Path, ending: Ending | None = None) -> None:
        """With an `ending`, it says that nothing is left to train."""
        write_text(
            folder / RECORD, json.dumps(asdict(replace(self, ending=ending)), indent=2) + "\n"
        )

    def deciding(self) -> dict[str, Any]:
        """The options that the weights depend on."""
        return {n: v for n, v in self.options.items() if n not in (*_FILES, *_MACHINE)}

    def require_task(self, task: str, folder: Path) -> None:
        """Refuses the run of another task."""
        if task != self.task:
            raise InputError(
                f"{folder} holds a run of another task; use python -m tasks.{self.task}"
            )

    def require_same(self, other: "Record", folder: Path) -> None:
        """Refuses to go on with other options or data, and names them."""
        self.require_task(other.task, folder)
        changed = [
            f"{flag(name)} {json.dumps(self.options.get(name))}, not {json.dumps(value)}"
            for name, value in other.deciding().items()
            if value != self.options.get(name)
        ]
        parts = dict.fromkeys([*self.data, *other.data])
        changed += [
            f"other {name}" for name in parts if self.data.get(name) != other.data.get(name)
        ]
        if changed:
            raise InputError(
                f"the run in {folder} began with {' and '.join(changed[:3])}; resume it as it "
                "began, or give --out a new folder"
            )


def digest(items: Iterable[Any]) -> str:
    """Of arrays, and of values that their `repr` shows in full."""
    hashed = hashlib.sha256()
    for item in items:
        hashed.update(item.tobytes() if isinstance(item, np.ndarray) else ascii(item).encode())
    return hashed.hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float) else None
