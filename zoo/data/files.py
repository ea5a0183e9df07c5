"""Reading and writing users' text files."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import IO

from zoo.errors import InputError
from zoo.options import UTF8


@contextmanager
def decoding(source: object, encoding: str) -> Iterator[None]:
    """Turns a failure to decode `source` into a message."""
    try:
        yield
    except UnicodeError:
        name = "UTF-8" if encoding in (UTF8, "utf-8") else encoding
        raise InputError(
            f"{source} is not {name} text; save it as UTF-8, or name its encoding with --encoding"
        ) from None


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file's name, or a line's number, before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def require_existing(path: Path) -> None:
    """Refuses a path at which there is nothing."""
    if not os.path.lexists(path):
        raise InputError(f"{path} does not exist; check the path")


@contextmanager
def open_text(path: Path, encoding: str = UTF8) -> Iterator[IO[str]]:
    """The text of a file, gzipped or not. Only LF ends a line, and line ends are kept."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    require_existing(path)
    try:
        with decoding(path, encoding), opener(path, "rt", encoding=encoding, newline="\n") as file:
            yield file
    except BrokenPipeError:
        raise  # from printing what was read, and no fault of the file
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read ({reason}); check the file") from None


def read_text(path: Path, encoding: str = UTF8) -> str:
    """A whole file, with CRLF as LF."""
    with open_text(path, encoding) as file:
        text = file.read().removeprefix("\ufeff").replace("\r\n", "\n")
    # Among LFs a lone CR is part of a text; without any it is an old Mac's line end.
    return text if "\n" in text else text.replace("\r", "\n")


def read_lines(path: Path, encoding: str = UTF8) -> list[str]:
    """Those of a whole file, without their ends."""
    return read_text(path, encoding).removesuffix("\n").split("\n")


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8, making any folders that are missing."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}); give another --out") from None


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
