"""A folder that one run has to itself."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from tasks.record import RECORD
from zoo.errors import InputError
from zoo.serving.folder import CONFIG, PRETRAINED, RUNS, TOKENIZER, WEIGHTS
from zoo.training.checkpoint import CHECKPOINT
from zoo.training.history import HISTORY

_LOCK = ".lock"
"""The system releases it however the run ends."""


@contextmanager
def claimed(out: str | Path | None, name: str, resume: bool = False) -> Iterator[Path]:
    """`out`, else the first free of saved_models/NAME, NAME-2, …

    It is given up again if the run ends with neither a model nor a checkpoint.
    """
    if out and Path(out).name in PRETRAINED:
        raise InputError(f"{Path(out).name} is a pretrained model's name; give --out another")
    numbered = (RUNS / (name if n == 1 else f"{name}-{n}") for n in itertools.count(1))
    for folder in [Path(out)] if out else numbered:
        existed = folder.exists()
        if lock := _claim(folder, resume):
            break
    else:
        raise InputError(_why_taken(folder, resume))
    try:
        for unfinished in folder.glob(".*.part"):  # left by a run that was killed as it wrote
            unfinished.unlink()
        yield folder
    finally:
        if not any((folder / file).exists() for file in (CONFIG, CHECKPOINT)):
            for file in (RECORD, HISTORY, TOKENIZER, WEIGHTS):
                (folder / file).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()
        if not existed:
            with suppress(OSError):
                folder.rmdir()


def _claim(folder: Path, resume: bool) -> BaseFileLock | None:
    try:
        if not _is_free(folder, resume):
            return None
        folder.mkdir(parents=True, exist_ok=True)
        (lock := FileLock(folder / _LOCK)).acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror}); give --out another folder"
        ) from None
    if _is_free(folder, resume):  # another run may have come and gone meanwhile
        return lock
    lock.release()
    return None


def _is_free(folder: Path, resume: bool) -> bool:
    if not folder.exists() or (resume and (folder / RECORD).exists()):
        return True
    own = (_LOCK, f".{RECORD}.")  # all that a run which was killed at its start can leave
    return folder.is_dir() and all(path.name.startswith(own) for path in folder.iterdir())


def _why_taken(folder: Path, resume: bool) -> str:
    if _is_free(folder, resume):
        return f"another run is using {folder}; wait for it to end, or give --out another folder"
    if resume:
        return f"{folder} holds no run to resume; give --out the folder that the run printed"
    if (folder / RECORD).exists() and (
        (folder / CHECKPOINT).exists() or not (folder / CONFIG).exists()
    ):
        return f"{folder} holds an unfinished run; add --resume, or give --out a new folder"
    return f"{folder} already holds files; give --out a new folder, or delete that one"
