"""Writing files, so that a full disk or a kill leaves the previous one whole."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from zoo.errors import InputError


@contextmanager
def replacing(
    path: Path, fix: str = "free some space, or give another --out"
) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole. Missing folders are made."""
    unfinished = path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}); {fix}") from None
    finally:
        with suppress(OSError):
            unfinished.unlink()


def write_text(path: Path, text: str) -> None:
    """Replaces a file with UTF-8 text."""
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))
