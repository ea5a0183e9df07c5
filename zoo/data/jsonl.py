"""JSON Lines, and its records as the rows of a table."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from zoo.data.columns import Row
from zoo.data.files import saveable
from zoo.errors import InputError

Records = Iterator[tuple[int, Any]]
"""Values as JSON has them, each with the number of its line or row."""


def is_jsonl(path: object) -> bool:
    """Whether a file's name says so."""
    return str(path).lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))


def records(lines: Iterable[str]) -> Records:
    """Those of the lines that are not blank."""
    return ((number, _parse(line, number)) for number, line in enumerate(lines, 1) if line.strip())


def read_jsonl(lines: Iterable[str]) -> tuple[Iterator[Row], bool]:
    """One row for each line, and whether a header of the objects' keys stands before them.

    `lines` are read twice, since any object may bring a new key.
    """
    keys: dict[str, Any] = {}
    kind = None
    for line, record in records(lines):
        kind = kind or (list if isinstance(record, list) else dict)
        if not isinstance(record, kind):
            raise _malformed(line)
        keys.update(record if isinstance(record, dict) else {})
    if kind is dict:
        return as_rows(records(lines), list(keys)), True
    return (Row(line, list(map(as_cell, record))) for line, record in records(lines)), False


def as_rows(objects: Records, keys: list[str] | None = None) -> Iterator[Row]:
    """A header of the keys, by default the first object's, and a row for each object."""
    if first := next(objects, None):
        keys = list(first[1]) if keys is None else keys
        yield Row(1, list(map(saveable, keys)))
        for line, record in chain([first], objects):
            yield Row(line, [as_cell(record.get(key)) for key in keys])


def _parse(line: str, number: int) -> Any:
    try:
        return json.loads(line, strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        raise _malformed(number) from None


def as_cell(value: Any) -> str:
    """A string as it is, and a number, a list or an object as JSON."""
    if isinstance(value, str):
        return saveable(value)
    if isinstance(value, int | float | list | dict):
        return saveable(json.dumps(value, ensure_ascii=False, default=str))
    return "" if value is None else str(value)


def _malformed(line: int) -> InputError:
    return InputError(f"line {line} is not a JSON object; write a whole one on each line")
