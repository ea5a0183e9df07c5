"""Dataclass fields that are also flags, with their ranges checked. Imports no framework."""

import math
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from zoo.errors import InputError

Value = TypeVar("Value")
Group = TypeVar("Group", bound="Checked")


def option(
    default: Value,
    group: str,
    help: str,
    least: float = -math.inf,
    below: float = math.inf,
    most: float = math.inf,
) -> Value:
    """A dataclass field that is also a flag. A number must be finite, and within the bounds."""
    bounds = {"least": least, "below": below, "most": most}
    return field(default=default, metadata={"group": group, "help": help, **bounds})


def allowed_range(spec: Field[Any]) -> str:
    """An option's bounds in words."""
    words = {"least": "at least", "below": "below", "most": "at most"}
    bounds = ((text, spec.metadata[name]) for name, text in words.items())
    return " and ".join(f"{text} {n:,}" for text, n in bounds if math.isfinite(n)) or "finite"


def flag(name: str) -> str:
    """A field's name on the command line."""
    return "--" + name.replace("_", "-")


def choices(kind: Any) -> tuple[str, ...]:
    """The values of a `Literal` type, which may be optional; none for any other type."""
    literals = (part for part in (kind, *get_args(kind)) if get_origin(part) is Literal)
    return get_args(next(literals, None))


@dataclass(frozen=True, kw_only=True)
class Checked:
    """Options whose ranges and choices are checked when they are made."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, name = getattr(self, spec.name), flag(spec.name)
            if (allowed := choices(spec.type)) and value not in (*allowed, spec.default):
                raise InputError(f"{name} cannot be '{value}'; choose from {', '.join(allowed)}")
            if spec.metadata and isinstance(value, int | float):
                least, below, most = (spec.metadata[key] for key in ("least", "below", "most"))
                if not (math.isfinite(value) and least <= value < below and value <= most):
                    raise InputError(f"{name} cannot be {value}; it must be {allowed_range(spec)}")

    def filled(self, **defaults: Any) -> Self:
        """A copy in which the options that are None take these values."""
        return replace(self, **{n: v for n, v in defaults.items() if getattr(self, n) is None})

    def part(self, group: type[Group], **changes: Any) -> Group:
        """The options of one of the groups that these inherit from."""
        return group(**{spec.name: getattr(self, spec.name) for spec in fields(group)} | changes)
