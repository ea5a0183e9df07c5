"""JSON into dataclasses, strictly: a wrong type or an unknown key is an error."""

import json
from dataclasses import make_dataclass
from typing import Any, TypeVar

from zoo.errors import InputError

Parsed = TypeVar("Parsed")


def parse_json(kind: type[Parsed], text: str | bytes) -> Parsed:
    """Raises `InputError` with the first thing that is wrong."""
    import pydantic

    try:
        return pydantic.TypeAdapter(kind).validate_json(text, strict=True, extra="forbid")
    except pydantic.ValidationError as errors:
        first = errors.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause from None
        place = ".".join(map(str, first["loc"][:3]))
        raise InputError(f"{place}: {first['msg']}" if place else first["msg"]) from None


def parse_fields(types: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """Checks some of a dataclass's fields, given as plain values, without making an instance."""
    for name in values.keys() - types.keys():
        raise InputError(f"unknown option '{name}'")
    given = make_dataclass("Given", [(name, types[name]) for name in values])
    return dict(vars(parse_json(given, json.dumps(values, default=str))))
