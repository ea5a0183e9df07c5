"""Finding the text and label columns of a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from zoo.data.labels import is_number, label_key
from zoo.errors import InputError

HEADER_SEARCH_ROWS = 20

# The first name of each outranks the others.
USUAL_NAMES = {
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

    def cell(self, column: int) -> str:
        """Empty where the row is too short."""
        return self.cells[column] if column < len(self.cells) else ""


class Layout(NamedTuple):
    """Where the examples are: columns counted from 0, and the first row that holds one."""

    given: int
    wanted: int
    start: int


class HeaderFinder(Protocol):
    """Finds by name the column that a model is given, and the one that it should answer with."""

    @property
    def roles(self) -> tuple[str, ...]:
        """What the two are called; or the one, where no answer is needed."""

    def by_header(self, rows: Sequence[Row]) -> Layout | None:
        """The layout, if one of the first rows names the columns. Rows above it are titles."""


class ColumnFinder(HeaderFinder, Protocol):
    """Finds them in a table without a header too."""

    def locate(self, rows: Sequence[Row]) -> Layout:
        """The layout of a table with or without a header."""


@dataclass(frozen=True)
class Columns:
    """The `ColumnFinder` of labelled texts. The user gave a name, a number from 1, or nothing."""

    text: str | None
    label: str | None
    is_label: Callable[[str], bool]
    """Recognises the labels of a model, where there is one already."""
    roles = ("text", "label")

    def by_header(self, rows: Sequence[Row]) -> Layout | None:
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

    def locate(self, rows: Sequence[Row]) -> Layout:
        if layout := self.by_header(rows):
            return layout
        found = listed(rows[0])
        chosen = {"text": self.text, "label": self.label}
        places = {role: _find(role, wanted, rows[0]) for role, wanted in chosen.items()}
        require_columns(chosen, rows[0])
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
        named = any(map(is_name, chosen.values()))
        return Layout(text, label, int(named or _starts_with_header(rows, label, self.is_label)))


def _number(wanted: str | None) -> int | None:
    return int(wanted) if wanted and wanted.isdecimal() else None


def is_name(wanted: str | None) -> bool:
    """Whether the user named a column, rather than numbering it or saying nothing."""
    return bool(wanted) and _number(wanted) is None


def possible_headers(rows: Sequence[Row]) -> Iterator[tuple[int, Row, bool]]:
    """The first rows with their indices, and whether each has more cells than all above it.

    A title has fewer cells than the table; below a full row, names are just words.
    """
    width = 0
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        filled = sum(bool(cell.strip()) for cell in row.cells)
        yield index, row, filled > width
        width = max(width, filled)


def listed(row: Row) -> str:
    """The first cells of a row, for a message."""
    return ", ".join(repr(cell[:20]) for cell in row.cells[:8])


def require_columns(chosen: dict[str, str | None], row: Row) -> None:
    """Refuses a column, given by its role, that the row lacks."""
    for role, wanted in chosen.items():
        if wanted and find_column(wanted, row) is None:
            raise InputError(
                f"no column '{wanted}'; give --{role}-column one of {listed(row)} or its number"
            )


def _find(role: str, wanted: str | None, row: Row) -> int | None:
    return find_column(wanted, row, USUAL_NAMES[role])


def find_column(wanted: str | None, row: Row, usual: tuple[str, ...] = ()) -> int | None:
    """The one column of this name or number; given neither, the one with a `usual` name."""
    if (number := _number(wanted)) is not None:
        return number - 1 if 1 <= number <= len(row.cells) else None
    names = [label_key(cell) for cell in row.cells]
    for candidates in [(label_key(wanted),)] if wanted else [usual[:1], usual]:
        if matches := [index for index, name in enumerate(names) if name in candidates]:
            return matches[0] if len(matches) == 1 else None
    return None


def column_of(rows: Sequence[Row], column: int) -> list[str]:
    """One cell of each row."""
    return [row.cell(column) for row in rows]


def _size(rows: Sequence[Row], column: int) -> int:
    """Characters in a column's distinct values: small for labels, which are short and repeat."""
    return sum(map(len, set(column_of(rows, column))))


def _starts_with_header(rows: Sequence[Row], label: int, is_label: Callable[[str], bool]) -> bool:
    """Whether the first row's label is no label at all, but the column's name."""
    first, *others = map(label_key, column_of(rows, label))
    if not first or first in others or is_number(first):
        return False
    return not is_label(first)
