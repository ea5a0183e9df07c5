"""CSV and TSV."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from zoo.data.columns import HEADER_SEARCH_ROWS, ColumnFinder, Row
from zoo.errors import InputError

_DELIMITERS = ("\t", ",", ";", "|")
_HEAD_CHARACTERS = 1_000_000
_HEAD_ROWS = 200


def read_delimited(text: str, columns: ColumnFinder, quoted: bool | None) -> list[Row]:
    """The rows from the header down, or all of them, without the blank ones.

    `quoted` says whether double quotes enclose fields; None decides from the file.
    """
    csv.field_size_limit(2**31 - 1)
    delimiter = _delimiter(text[:_HEAD_CHARACTERS], columns)
    if quoted is not None or delimiter != "\t" or '"' not in text:
        return _table(text, delimiter, quoted is not False, columns)
    readings, errors = [], []
    for guess in (True, False):
        try:
            readings.append(_table(text, delimiter, guess, columns))
        except InputError as error:
            errors.append(error)
    if not readings:
        raise errors[-1]
    spanning = (row.line for row in readings[0] if any("\n" in cell for cell in row.cells))
    if len(readings) == 2 and (line := next(spanning, None)):
        raise InputError(
            f"line {line} starts with a quote that is closed on a later line; pass --quoted if "
            "those lines are one text, or --no-quoted if each is a row"
        )
    return readings[0]


def _delimiter(head: str, columns: ColumnFinder) -> str:
    """The one that reveals a header; failing that, the one that cuts the most rows alike."""

    def evidence(delimiter: str) -> tuple[bool, float]:
        rows = list(islice(_rows(head, delimiter, delimiter != "\t", strict=False), _HEAD_ROWS))
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        return columns.by_header(rows) is not None, max(widths.values(), default=0) / (
            len(rows) or 1
        )

    return max(_DELIMITERS, key=evidence)


def _table(text: str, delimiter: str, quoted: bool, columns: ColumnFinder) -> list[Row]:
    rows = list(_rows(text, delimiter, quoted, strict=True))
    if header := columns.by_header(rows[:HEADER_SEARCH_ROWS]):
        rows = rows[header.start - 1 :]
    width = len(rows[0].cells) if rows else 0
    least = max(header[:2]) + 1 if header else _filled(rows[0]) if rows else 0
    for row in rows:
        if len(row.cells) < least or _filled(row) > width:
            raise InputError(
                f"line {row.line} has {len(row.cells)} fields where line {rows[0].line} has "
                f"{width}; fill in what is missing, or quote texts that hold {delimiter!r} or a "
                "line break"
            )
    return rows


def _filled(row: Row) -> int:
    """The number of cells up to the last that holds something."""
    return max(index for index, cell in enumerate(row.cells, 1) if cell.strip())


def _rows(text: str, delimiter: str, quoted: bool, strict: bool) -> Iterator[Row]:
    # The csv module ends a row at any CR.
    reader = csv.reader(
        io.StringIO(text.replace("\r", " "), newline="\n"),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'line {line} has a stray quote; write a quote inside a quoted text as "", '
            "or pass --no-quoted if quotes are ordinary characters in this file"
        ) from None
