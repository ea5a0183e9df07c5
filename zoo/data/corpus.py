"""Plain text without labels: a file, a folder of files, a column of a table, or strings."""

import os
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import TypeAlias

from zoo.data.files import read_text, require_small
from zoo.data.folders import small_files, visible_files
from zoo.data.text_column import TextColumn, text_table
from zoo.errors import InputError
from zoo.options import TextTableOptions

TextSource: TypeAlias = str | os.PathLike[str] | Iterable[str]


@dataclass(frozen=True)
class Corpus:
    """One text for each file or row, and a description of where they came from."""

    texts: list[str]
    origin: str

    def hold_out(self, share: float) -> tuple["Corpus", "Corpus"]:
        """All but about the last `share` of the characters, and that last part."""
        ends = list(accumulate(map(len, self.texts)))
        held = round(ends[-1] * share)
        index = bisect_left(ends, ends[-1] - held)
        text = self.texts[index]
        cut = _near_break(text, len(text) - (ends[index] - ends[-1] + held), reach=held // 2)
        kept, rest = [*self.texts[:index], text[:cut]], [text[cut:], *self.texts[index + 1 :]]
        if not (_has_text(kept) and _has_text(rest)):
            raise InputError(
                f"{self.origin} is too short to hold out {share:.0%}; add text, or give --valid"
            )
        return (
            Corpus(list(filter(None, kept)), self.origin),
            Corpus(list(filter(None, rest)), f"the last {share:.0%} of the training text"),
        )


def read_corpus(source: TextSource, options: TextTableOptions, most: int | None = None) -> Corpus:
    """All of a source, or its first `most` characters, without any empty texts.

    Texts are composed, or the held-out share would shift.
    """
    if not isinstance(source, str | os.PathLike):
        texts, origin = iter(as_texts(source)), "the given text"
    elif table := text_table(
        path := Path(source), TextColumn(options.text_column), options, not most
    ):
        texts, origin = table.texts(), table.origin
    else:
        files = visible_files(path) if most and path.is_dir() else small_files(path)
        texts, origin = (read_text(file, options.encoding, most) for file in files), str(source)
    kept, size = [], 0
    for text in filter(None, texts):
        kept.append(unicodedata.normalize("NFC", text)[: most and most - size])
        require_small(size := size + len(kept[-1]), origin)
        if size == most:
            break
    if not _has_text(kept):
        raise InputError(f"{origin} is empty; give a plain text file, or a folder of them")
    return Corpus(kept, f"the first {size:,} characters of {origin}" if most else origin)


def as_texts(given: Iterable[str]) -> list[str]:
    """Checks what a caller gave. A lone string is one text."""
    texts = [given] if isinstance(given, str) else list(given)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"text {number} is a {type(text).__name__}, not a str")
    return texts


def _near_break(text: str, place: int, reach: int) -> int:
    """The best place to cut within `reach` after `place`: the end of the text, a line or a word."""
    if len(text) - place <= reach:
        return len(text)
    found = (text.find(mark, max(place - 1, 0), place + reach) for mark in "\n ")
    return next((index + 1 for index in found if index >= 0), place)


def _has_text(texts: list[str]) -> bool:
    return any(text and not text.isspace() for text in texts)
