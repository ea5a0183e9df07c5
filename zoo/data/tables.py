"""Two columns of a CSV, TSV or JSON Lines file."""

from pathlib import Path

from zoo.data.columns import ColumnFinder, column_of
from zoo.data.delimited import read_delimited
from zoo.data.files import naming
from zoo.data.jsonl import is_jsonl, read_jsonl

_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".json"}


def has_table_name(path: Path) -> bool:
    """Whether a file's name says that it is a table."""
    return bool(_SUFFIXES & {suffix.lower() for suffix in path.suffixes})


def is_table(path: Path, lines: list[str]) -> bool:
    """Whether a file is a table rather than lines of text, by its name or by its tabs."""
    lines = list(filter(None, map(str.strip, lines)))
    return has_table_name(path) or sum("\t" in line for line in lines) > len(lines) / 2


def read_columns(
    path: Path, text: str, columns: ColumnFinder, quoted: bool | None
) -> tuple[list[tuple[str, str]], str]:
    """The two cells of each example in a file's text, and a phrase that says where they were."""
    with naming(path):
        if is_jsonl(path):
            rows, has_header = read_jsonl(text)
        else:
            rows, has_header = read_delimited(text, columns, quoted), False
        if not rows or not rows[0].cells:
            return [], str(path)
        layout = columns.locate(rows)
    start = max(layout.start, has_header)
    first, second = (
        repr(column_of(rows[:start], column)[-1]) if start else column + 1 for column in layout[:2]
    )
    pairs = list(zip(*(column_of(rows[start:], column) for column in layout[:2]), strict=True))
    return pairs, f"{path} ({columns.roles[0]} in column {first}, {columns.roles[1]} in {second})"
