"""Tables, whatever their format: CSV, TSV, JSON Lines, Excel, Parquet and tensorflow-datasets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from zoo.data.columns import ColumnFinder, HeaderFinder, Layout, Row, column_of
from zoo.data.delimited import read_delimited
from zoo.data.files import naming, read_lines, require_small, stream_lines
from zoo.data.jsonl import Records, as_rows, is_jsonl, read_jsonl
from zoo.data.parquet import is_parquet, read_parquet
from zoo.data.sheets import is_workbook, read_sheet
from zoo.data.tfds import is_tfds, read_tfds
from zoo.options import FileOptions

_HEAD_ROWS = 1_000


@dataclass(frozen=True)
class Table:
    """The rows that hold examples, which can be read once, and the columns that were chosen."""

    header: list[str] | None
    rows: Iterator[Row]
    layout: Layout
    origin: str

    def texts(self) -> Iterator[str]:
        """The cells that a model is given."""
        return (row.cell(self.layout.given) for row in self.rows)

    def pairs(self) -> list[tuple[str, str]]:
        """Those, each with the cell that it should answer with."""
        return [(row.cell(self.layout.given), row.cell(self.layout.wanted)) for row in self.rows]


@dataclass(frozen=True)
class _Rereadable:
    path: Path
    encoding: str

    def __iter__(self) -> Iterator[str]:
        return stream_lines(self.path, self.encoding)


def is_binary(path: Path) -> bool:
    """Whether a source is a table that has no lines of text."""
    return is_tfds(path) or is_parquet(path) or is_workbook(path)


def has_table_name(path: Path) -> bool:
    """Whether a source's name says that it is a table."""
    is_delimited = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    return is_delimited or is_jsonl(path) or is_binary(path)


def read_records(path: Path, whole: bool = True) -> Records | None:
    """Those of a Parquet file or a data set; None for any other source."""
    if is_tfds(path):
        return read_tfds(path, whole)
    return read_parquet(path) if is_parquet(path) else None


def read_rows(
    path: Path,
    columns: HeaderFinder,
    options: FileOptions,
    whole: bool = True,
    lines: Iterable[str] | None = None,
) -> tuple[Iterator[Row], bool]:
    """A table's rows, and whether the first is certainly a header.

    Unless it is read `whole`, a file may be of any size. `lines` stand in for its own.
    """
    if records := read_records(path, whole):
        return as_rows(records), True
    if is_workbook(path):
        return read_sheet(path, options.sheet), False
    if lines is None:
        streams = path.is_file() and not whole
        lines = (_Rereadable if streams else read_lines)(path, options.encoding)
    if is_jsonl(path):
        return read_jsonl(lines)
    return read_delimited(lines, columns, options.quoted), False


def open_table(
    path: Path,
    columns: ColumnFinder,
    options: FileOptions,
    whole: bool = True,
    lines: Iterable[str] | None = None,
) -> Table:
    """`read_rows`, with the columns found: from all rows if `whole`, else from the first ones."""
    with naming(path):
        rows, has_header = read_rows(path, columns, options, whole, lines)
        head = list(_bounded(rows, path) if whole else islice(rows, _HEAD_ROWS))
        if not head or not head[0].cells:
            return Table(None, iter(()), Layout(0, 0, 0), str(path))
        layout = columns.locate(head)
    start = max(layout.start, has_header)
    names = (repr(column_of(head[:start], own)[-1]) if start else own + 1 for own in layout[:2])
    places = ", ".join(map("{} in {}".format, columns.roles, names)).replace(
        " in ", " in column ", 1
    )
    header = head[start - 1].cells if start else None
    return Table(header, chain(head[start:], _named(rows, path)), layout, f"{path} ({places})")


def _named(rows: Iterator[Row], path: Path) -> Iterator[Row]:
    with naming(path):
        yield from rows


def _bounded(rows: Iterator[Row], path: Path) -> Iterator[Row]:
    """A value that a file stores once may stand in every row."""
    size = 0
    for row in rows:
        require_small(size := size + sum(map(len, row.cells), len(row.cells)), path)
        yield row
