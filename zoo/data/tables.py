"""Two columns of a CSV, TSV or JSON Lines file."""

from pathlib import Path

from zoo.data.columns import ColumnFinder, column_of
from zoo.data.delimited import read_delimited
from zoo.data.files import naming
from zoo.data.jsonl import is_jsonl, read_jsonl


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
