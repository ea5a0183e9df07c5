"""CSV and TSV."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from zoo.data.columns import HEADER_SEARCH_ROWS, HeaderFinder, Row
from zoo.data.files import LONGEST_LINE
from zoo.errors import InputError

_DELIMITERS = ("\t", ",", ";", "|")
_NO_DELIMITER = "\x1f"
_HEAD_LINES, _HEAD_ROWS = 1_000, 200


def read_delimited(
    lines: Iterable[str], columns: HeaderFinder, quoted: bool | None
) -> Iterator[Row]:
    """The rows from the header down, or all of them, without the blank ones.

    `lines` are read more than once. `quoted` says whether double quotes enclose fields; None
    decides from the file.
    """
    csv.field_size_limit(LONGEST_LINE)
    delimiter = _delimiter(list(islice(lines, _HEAD_LINES)), columns)
    if quoted is None and delimiter in (_NO_DELIMITER, "\t") and any('"' in line for line in lines):
        quoted = _is_quoted(lines, delimiter, columns)
    return _table(lines, delimiter, quoted is not False, columns)


def _is_quoted(lines: Iterable[str], delimiter: str, columns: HeaderFinder) -> bool:
    line = None
    for quoted in (True, False):
        try:
            for row in _table(lines, delimiter, quoted, columns):
                line = line or ("\n" in "".join(row.cells) and row.line)
        except InputError:
            return not quoted
        if not line or delimiter == _NO_DELIMITER:
            return True
    raise InputError(
        f"line {line} starts with a quote that is closed on a later line; pass --quoted if "
        "those lines are one text, or --no-quoted if each is a row"
    )


def _delimiter(head: list[str], columns: HeaderFinder) -> str:
    """The one that reveals a header; failing that, the one that cuts the most rows alike."""
    is_single = len(columns.roles) == 1

    def evidence(delimiter: str) -> tuple[bool, float]:
        rows = list(islice(_rows(head, delimiter, delimiter != "\t", strict=False), _HEAD_ROWS))
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        share = max(widths.values(), default=0) / (len(rows) or 1)
        header = columns.by_header(rows)
        # Where one column will do, the commas in a list of texts do not make it two.
        is_list = len(rows[header.start - 1].cells) == 1 if header else share < 0.9
        return header is not None, 0 if is_list and is_single else share

    return max((_NO_DELIMITER,) * is_single + _DELIMITERS, key=evidence)


def _table(
    lines: Iterable[str], delimiter: str, quoted: bool, columns: HeaderFinder
) -> Iterator[Row]:
    rows = _rows(lines, delimiter, quoted, strict=True)
    head = list(islice(rows, HEADER_SEARCH_ROWS))
    if header := columns.by_header(head):
        head = head[header.start - 1 :]
    if not head:
        return
    width, least = len(head[0].cells), max(header[:2]) + 1 if header else _filled(head[0])
    for row in chain(head, rows):
        if len(row.cells) != width and (len(row.cells) < least or _filled(row) > width):
            raise InputError(
                f"line {row.line} has {len(row.cells)} fields where line {head[0].line} has "
                f"{width}; fill in what is missing, or quote texts that hold {delimiter!r} or a "
                "line break"
            )
        yield row


def _filled(row: Row) -> int:
    """The number of cells up to the last that holds something."""
    return max(index for index, cell in enumerate(row.cells, 1) if cell.strip())


def _rows(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        (line.replace("\r", " ") + "\n" for line in lines),  # the csv module ends a row at any CR
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'line {line} has a stray quote; write a quote inside a quoted text as "", '
            "or pass --no-quoted if quotes are ordinary characters in this file"
        ) from None
