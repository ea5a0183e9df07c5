"""What commands print. Messages go to standard error, so standard output carries only results."""

import codecs
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from rich.console import Console

from zoo.types import Metrics, signatures

Tell = Callable[[str], None]

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_is_muted = ContextVar("is_muted", default=False)


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    """Like `printable`, but line breaks and tabs stay as they are."""
    return "".join(char if char in "\n\t" else printable(char) for char in text)


def say(message: str) -> None:
    """Prints one line."""
    if not _is_muted.get():
        console.print(printable(message))


def silent(message: str) -> None:
    """The `Tell` of a caller who wants to hear nothing."""


@contextmanager
def muted() -> Iterator[None]:
    """Silences `say`. A progress bar still shows."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def figures(metrics: Metrics) -> str:
    """Metrics on one line, and a further line for each part of the data that has its own.

    Any signatures follow.
    """
    parts: dict[str, list[str]] = {}
    for key, value in metrics.items():
        name, _, part = key.partition("/")
        shown = f"{value:,}" if isinstance(value, int) else f"{value:.4f}"
        parts.setdefault(printable(part), []).append(f"{name} {shown}")
    width = max(map(len, parts), default=0)
    lines = ["  ".join([part.ljust(width), *own] if part else own) for part, own in parts.items()]
    return "\n".join([*lines, *map(" ".join, signatures(metrics).items())])


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Aligned columns, the first `left` to the left. Never wrapped, so that no figure is cut."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{'<' if index < left else '>'}{width}" for index, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, forms)).rstrip() for row in rows)


class Output:
    """Standard output, as the `predict` command writes to it."""

    def __init__(self, as_json: bool, encoding: str) -> None:
        self.as_json = as_json
        self._encode = codecs.getincrementalencoder(encoding)("backslashreplace").encode

    def results(self, results: Iterable[Any]) -> None:
        """One line for each."""
        for result in results:
            print(json.dumps(result, default=vars) if self.as_json else printable(str(result)))
        sys.stdout.flush()

    def verbatim(self, text: str) -> None:
        """A part of the user's file, in its own encoding and line ends, unless on a terminal."""
        if sys.stdout.isatty():
            print(printable_lines(text.replace("\r\n", "\n")), end="")
        else:
            sys.stdout.buffer.write(self._encode(text))
        sys.stdout.flush()
