"""JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from zoo.data.columns import Row
from zoo.data.files import saveable
from zoo.errors import InputError


def is_jsonl(path: object) -> bool:
    """Whether a file's name says so."""
    return str(path).lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))


def records(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """The number and the value of each line that is not blank."""
    return ((number, _parse(line, number)) for number, line in enumerate(lines, 1) if line.strip())


def read_jsonl(text: str) -> tuple[list[Row], bool]:
    """One row for each line, and whether a header of the objects' keys stands before them."""
    values = dict(records(text.split("\n")))
    if all(isinstance(record, list) for record in values.values()):
        return [Row(line, list(map(_cell, record))) for line, record in values.items()], False
    for line, record in values.items():
        if not isinstance(record, dict):
            raise _malformed(line)
    keys = list(dict.fromkeys(key for record in values.values() for key in record))
    rows = [Row(line, [_cell(record.get(key)) for key in keys]) for line, record in values.items()]
    return [Row(1, keys), *rows], True


def _parse(line: str, number: int) -> Any:
    try:
        return json.loads(line, strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        raise _malformed(number) from None


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return saveable(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _malformed(line: int) -> InputError:
    return InputError(f"line {line} is not a JSON object; write a whole one on each line")
