"""A table of users' texts with a model's answers beside them, as CSV."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from zoo.data.batching import groups
from zoo.data.tables import Table
from zoo.data.writing import replacing
from zoo.options import UTF8

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


def write_answers(
    table: Table, answer: Callable[[list[str]], list[Any]], names: Sequence[str], path: Path
) -> int:
    """Writes every column of the table and then these, and returns the number of rows."""
    count, header = 0, table.header
    with replacing(path) as file:
        # Without a byte-order mark, Excel takes UTF-8 for the locale's encoding.
        writer = csv.writer(codecs.getwriter(UTF8)(file, "replace"))
        for rows in groups(table.rows):
            if not count:
                header = header or _made_up(max(len(row.cells) for row in rows), table.layout.given)
                writer.writerow(map(as_text, _distinct(header, names)))
            results = answer([row.cell(table.layout.given) for row in rows])
            for row, result in zip(rows, results, strict=True):
                own = list(map(row.cell, range(width := len(header or ()))))
                writer.writerow(
                    map(as_text, [*own, *result.cells(), *filter(None, row.cells[width:])])
                )
            count += len(rows)
        if not count:
            writer.writerow(map(as_text, _distinct(header or ["text"], names)))
    return count


def as_text(value: object) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _made_up(width: int, text: int) -> list[str]:
    return ["text" if index == text else f"column_{index + 1}" for index in range(width)]


def _distinct(header: list[str], added: Iterable[str]) -> list[str]:
    """A column that the table already has, perhaps from another model, is not repeated by name."""
    names = list(header)
    for name in added:
        while name in names:
            name += "_new"
        names.append(name)
    return names
