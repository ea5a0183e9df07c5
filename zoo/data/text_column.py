"""Finding the one column of a table that a model reads, whether or not it has labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from zoo.data.columns import (
    USUAL_NAMES,
    ColumnFinder,
    Layout,
    Row,
    column_of,
    find_column,
    is_name,
    listed,
    possible_headers,
    require_columns,
)
from zoo.data.files import stream_lines
from zoo.data.labels import is_number
from zoo.data.tables import Table, has_table_name, open_table
from zoo.data.tfds import text_feature
from zoo.errors import InputError
from zoo.options import FileOptions

_SAMPLE_LINES = 100
_TITLE_ROWS = 5


@dataclass(frozen=True)
class TextColumn:
    """The `ColumnFinder` of texts alone. The user gave a name, a number from 1, or nothing."""

    wanted: str | None
    usual: tuple[str, ...] = USUAL_NAMES["text"]
    is_label: Callable[[str], bool] = lambda _: False
    """Recognises a model's answers, which a table may hold beside the texts."""
    pairs: ColumnFinder | None = None
    """Settles a table of two kinds of text."""
    role: str = "text"
    guesses: bool = True
    """Whether a column may be chosen by what the others hold."""

    @property
    def roles(self) -> tuple[str, ...]:
        return (self.role,)

    def by_header(self, rows: Sequence[Row]) -> Layout | None:
        if self.pairs and (layout := self.pairs.by_header(rows)):
            return layout
        name = self.wanted if is_name(self.wanted) else None
        for index, row, is_first in possible_headers(rows):
            may_be = is_first or name or _follows_a_title(rows, index)
            if may_be and find_column(name, row, self.usual) is not None:
                column = find_column(self.wanted, row, self.usual)
                return None if column is None else Layout(column, column, index + 1)
        return None

    def locate(self, rows: Sequence[Row]) -> Layout:
        if layout := self.by_header(rows):
            return layout
        require_columns({self.role: self.wanted}, rows[0])
        for row in rows[1:_TITLE_ROWS] if not self.wanted else ():
            if len(row.cells) == 1 and find_column(None, row, self.usual) is not None:
                raise InputError(
                    f"line {row.line} may be a header or a text; pass --{self.role}-column "
                    f"{row.cells[0].strip()} if it is the header, or else --{self.role}-column 1"
                )
        columns = [column_of(rows, index) for index in range(max(len(r.cells) for r in rows))]
        if self.pairs and len(columns) > 1:
            return self.pairs.locate(rows)
        others = [own for own in columns if self._are_no_texts(own[1:] or own)]
        texts = [i for i, own in enumerate(columns) if own not in others or len(columns) == 1]
        is_clear = len(texts) == 1 and (self.guesses or len(columns) == 1)
        column = find_column(self.wanted, rows[0]) if self.wanted or not is_clear else texts[0]
        if column is None:
            raise InputError(
                f"cannot tell the {self.role} column among {listed(rows[0])}; "
                f"give --{self.role}-column a name or number"
            )
        is_header = any(own[0] not in own[1:] and not self._are_no_texts(own[:1]) for own in others)
        return Layout(column, column, int(is_header))

    def _are_no_texts(self, cells: list[str]) -> bool:
        """Whether they are blanks, numbers or labels."""
        distinct = set(filter(str.strip, cells))
        are_known = all(is_number(cell) or self.is_label(cell) for cell in distinct)
        return are_known or len(distinct) <= len(cells) / 10


def _follows_a_title(rows: Sequence[Row], index: int) -> bool:
    """Above a single column, a title is told from a text only by a blank row below it."""
    if not 0 < index < _TITLE_ROWS or rows[index].line == rows[index - 1].line + 1:
        return False
    return all(sum(bool(cell.strip()) for cell in row.cells) == 1 for row in rows[: index + 1])


def text_table(
    path: Path, column: TextColumn, options: FileOptions, whole: bool = False
) -> Table | None:
    """`open_table`, if the source's name or the user says that it is a table."""
    if path.is_dir() or not (column.wanted or has_table_name(path)):
        return None
    column = replace(column, wanted=column.wanted or text_feature(path))
    return open_table(path, column, options, whole)


def text_or_tabbed_table(path: Path, column: TextColumn, options: FileOptions) -> Table | None:
    """`text_table`, or a file of any name in which nearly all lines have equally many tabs."""
    if (table := text_table(path, column, options)) or not path.is_file():
        return table
    lines = islice(stream_lines(path, options.encoding), _SAMPLE_LINES)
    tabs = Counter(line.strip().count("\t") for line in lines if line.strip())
    is_table = any(number and count >= 0.8 * tabs.total() for number, count in tabs.items())
    return open_table(path, column, options, whole=False) if is_table else None
