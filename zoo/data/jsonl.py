"""JSON Lines."""

import json
from typing import Any

from zoo.data.columns import Row
from zoo.errors import InputError


def read_jsonl(text: str) -> tuple[list[Row], bool]:
    """One row for each line, and whether a header of the objects' keys stands before them."""
    records = {n: _parse(line, n) for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    if all(isinstance(record, list) for record in records.values()):
        return [Row(line, list(map(_cell, record))) for line, record in records.items()], False
    for line, record in records.items():
        if not isinstance(record, dict):
            raise _malformed(line)
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = [Row(line, [_cell(record.get(key)) for key in keys]) for line, record in records.items()]
    return [Row(1, keys), *rows], True


def _parse(line: str, number: int) -> Any:
    try:
        return json.loads(line, strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        raise _malformed(number) from None


def _cell(value: Any) -> str:
    if isinstance(value, str):
        # An emoji cut in half leaves an escape that is no character and cannot be saved.
        return value.encode(errors="replace").decode()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _malformed(line: int) -> InputError:
    return InputError(
        f'line {line} is not a JSON object; write one such as {{"text": "…", "label": "…"}} '
        "on each line"
    )
