"""Finding the text and label columns of a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zoo.data.labels import is_number, label_key
from zoo.errors import InputError

HEADER_SEARCH_ROWS = 20

# The first name of each outranks the others.
_USUAL_NAMES = {
    "text": (
        "text",
        "review",
        "sentence",
        "document",
        "comment",
        "content",
        "body",
        "message",
        "tweet",
        "phrase",
    ),
    "label": (
        "label",
        "sentiment",
        "class",
        "category",
        "target",
        "polarity",
        "rating",
        "stars",
        "labels",
    ),
}


class Row(NamedTuple):
    """The cells of one record, and the line on which it starts."""

    line: int
    cells: list[str]


class Layout(NamedTuple):
    """Where the examples are: columns counted from 0, and the first row that holds one."""

    text: int
    label: int
    start: int


@dataclass(frozen=True)
class Columns:
    """What the user said of the columns: a name, a number from 1, or nothing."""

    text: str | None = None
    label: str | None = None

    def by_header(self, rows: Sequence[Row]) -> Layout | None:
        """The layout, if one of the first rows names the columns. Rows above it are titles."""
        if _number(self.text) is not None and _number(self.label) is not None:
            return None
        for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
            text, label = _find("text", self.text, row), _find("label", self.label, row)
            if text is None or label is None or text == label:
                continue
            # One name beside a number could as well be a text that reads "review".
            if index == 0 or (_number(self.text) is None and _number(self.label) is None):
                return Layout(text, label, index + 1)
        return None

    def locate(self, rows: Sequence[Row], is_label: Callable[[str], bool]) -> Layout:
        """The layout of a table with or without a header.

        `is_label` recognises the labels of a model, where there is one already.
        """
        if layout := self.by_header(rows):
            return layout
        first = rows[0].cells
        found = ", ".join(repr(cell[:20]) for cell in first[:8])
        chosen = {"text": self.text, "label": self.label}
        places = {role: _find(role, wanted, rows[0]) for role, wanted in chosen.items()}
        for role, wanted in chosen.items():
            if wanted is not None and places[role] is None:
                raise InputError(
                    f"no column '{wanted}'; give --{role}-column one of {found} or its number"
                )
        text, label = places["text"], places["label"]
        filled = {i for row in rows for i, cell in enumerate(row.cells) if cell.strip()}
        others = sorted(filled - {text, label}, key=lambda column: _size(rows, column))
        if len(others) == [text, label].count(None):
            label = others.pop(0) if label is None else label
            # A column of numbers is an id or a score, whatever else the table lacks.
            if text is None and not all(map(is_number, column_of(rows[1:] or rows, others[0]))):
                text = others[0]
        if text is None or label is None or text == label:
            raise InputError(
                f"cannot tell the text and label columns among {found}; "
                "give --text-column and --label-column a name or number each"
            )
        named = any(wanted and _number(wanted) is None for wanted in chosen.values())
        return Layout(text, label, int(named or _starts_with_header(rows, label, is_label)))


def _number(wanted: str | None) -> int | None:
    return int(wanted) if wanted and wanted.isdecimal() else None


def _find(role: str, wanted: str | None, row: Row) -> int | None:
    if (number := _number(wanted)) is not None:
        return number - 1 if 1 <= number <= len(row.cells) else None
    names = [label_key(cell) for cell in row.cells]
    usual = _USUAL_NAMES[role]
    for candidates in [(label_key(wanted),)] if wanted else [usual[:1], usual]:
        if matches := [index for index, name in enumerate(names) if name in candidates]:
            return matches[0] if len(matches) == 1 else None
    return None


def column_of(rows: Sequence[Row], column: int) -> list[str]:
    """One cell of each row; empty where a row is too short."""
    return [row.cells[column] if column < len(row.cells) else "" for row in rows]


def _size(rows: Sequence[Row], column: int) -> int:
    """Characters in a column's distinct values: small for labels, which are short and repeat."""
    return sum(map(len, set(column_of(rows, column))))


def _starts_with_header(rows: Sequence[Row], label: int, is_label: Callable[[str], bool]) -> bool:
    """Whether the first row's label is no label at all, but the column's name."""
    first, *others = map(label_key, column_of(rows, label))
    if not first or first in others or is_number(first):
        return False
    return not is_label(first)
