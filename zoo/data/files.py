"""Reading users' files."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import IO, Any

from zoo.errors import InputError
from zoo.options import UTF8

MOST_BYTES = 10**9
"""Of data that is held in memory whole, after decompression."""

LONGEST_LINE = 20_000_000
"""In characters, where a line is one example."""


@contextmanager
def decoding(encoding: str, path: Path | None = None) -> Iterator[None]:
    """Turns a failure to decode a file, or else standard input, into a message."""
    try:
        yield
    except UnicodeError:
        name = "UTF-8" if encoding in (UTF8, "utf-8") else encoding
        line = path and path.is_file() and _first_bad_line(path, encoding)
        raise InputError(
            f"{path or 'standard input'} is not {name} text{f' at line {line:,}' if line else ''}; "
            "save it as UTF-8, or name its encoding with --encoding"
        ) from None


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file's name, or a line's number, before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        is_named = str(error).startswith((f"{place} ", f"{place}:"))
        raise InputError(str(error) if is_named else f"{place}: {error}") from None


def require_existing(path: Path) -> None:
    """Refuses a path at which there is nothing."""
    if not os.path.lexists(path):
        raise InputError(f"{path} does not exist; check the path")


def require_small(size: float, source: object) -> None:
    """Refuses more bytes than `MOST_BYTES`."""
    if size > MOST_BYTES:
        raise InputError(
            f"{source} holds over {MOST_BYTES / 1e9:g} GB of text; give a part of it, or for a "
            "language model pass --train-characters"
        )


def own_file(path: Path) -> Path:
    """Refuses a device, a pipe, or a link that leads out of its folder."""
    is_inside = Path(os.path.realpath(path)).parent == path.parent.resolve()
    if not is_inside or (path.exists() and not path.is_file()):
        raise InputError(f"{path} is not a plain file in its folder; put a copy of the file there")
    return path


@contextmanager
def open_text(path: Path, encoding: str = UTF8) -> Iterator[IO[str]]:
    """The text of a file, gzipped or not. Only LF ends a line, and line ends are kept."""
    with _reading(path), decoding(encoding, path), _opened(path, encoding) as file:
        yield file


def bounded_lines(file: IO[str], name: object) -> Iterator[str]:
    """With their ends. One over `LONGEST_LINE` is refused before it has all been read."""
    for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
        if len(line) > LONGEST_LINE:
            raise InputError(
                f"{name}: line {number:,} has over {LONGEST_LINE:,} characters; divide it"
            )
        yield line


def stream_lines(path: Path, encoding: str = UTF8) -> Iterator[str]:
    """Without their ends, from a file of any size."""
    with open_text(path, encoding) as file:
        lines = bounded_lines(file, path)
        yield from _with_plain_ends(next(lines, "")).removesuffix("\n").split("\n")
        yield from as_lines(lines)


def read_text(path: Path, encoding: str = UTF8, most: int | None = None) -> str:
    """A whole file, or else at least its first `most` characters, with CRLF as LF."""
    if most is None:
        _require_small_file(path)
    with open_text(path, encoding) as file:
        text = file.read(MOST_BYTES + 1 if most is None else min(2 * most, MOST_BYTES) + 1)
    require_small(len(text), path)
    return _with_plain_ends(text)


def read_lines(path: Path, encoding: str = UTF8) -> list[str]:
    """Those of a whole file, without their ends."""
    _require_small_file(path)
    return list(stream_lines(path, encoding))


def package_file(package: str, name: str) -> Path | None:
    """Where a file of a package is, if that is installed. None of its code is run."""
    try:
        return Path(str(metadata.distribution(package).locate_file(name)))
    except metadata.PackageNotFoundError:
        return None


def as_lines(lines: Iterable[str]) -> Iterator[str]:
    """Lines without their ends, or a byte-order mark."""
    return (line.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff") for line in lines)


def saveable(text: str) -> str:
    """With ? for each half of an emoji that was cut in two, which is no character."""
    return text.encode(errors="replace").decode()


def _with_plain_ends(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    # Among LFs a lone CR is part of a text; without any it is an old Mac's line end.
    return text if "\n" in text else text.replace("\r", "\n")


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _opened(path: Path, encoding: str, errors: str = "strict") -> Any:
    opener = gzip.open if _is_gzipped(path) else open
    return opener(path, "rt", encoding=encoding, errors=errors, newline="\n")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    require_existing(path)
    try:
        yield
    except BrokenPipeError:
        raise  # from printing what was read, and no fault of the file
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read ({reason}); check the file") from None


def _require_small_file(path: Path) -> None:
    with _reading(path):
        size = path.stat().st_size
        if _is_gzipped(path) and path.is_file():
            with gzip.open(path) as file:
                size = file.seek(MOST_BYTES + 1)  # holds none of it, and stops at the end
    require_small(size, path)


def _first_bad_line(path: Path, encoding: str) -> int | None:
    with (
        suppress(UnicodeError, InputError),
        _opened(path, encoding, "ignore") as dropped,
        _opened(path, encoding, "replace") as marked,
    ):
        pairs = zip(bounded_lines(dropped, path), bounded_lines(marked, path), strict=False)
        return next((number for number, (a, b) in enumerate(pairs, 1) if a != b), None)
    return None
