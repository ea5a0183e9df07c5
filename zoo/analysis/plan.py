"""What a comparison varies. Imports no framework."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from itertools import product
from typing import Any, get_args

from zoo.cells import registry
from zoo.errors import InputError
from zoo.fields import Checked, choices, flag, option
from zoo.options import CELL, COMPARISON, MODEL, START, TRAINING
from zoo.parsing import parse_fields

Settings = dict[str, Any]
"""Some options by name."""

_MOST_VARIANTS = 64
_FIXED = ("units", "seed", "threads", "train", "train_target", "pretrained", "out")


@dataclass(frozen=True, kw_only=True)
class Plan(Checked):
    """Train variants of a model at an equal number of parameters, on several seeds each."""

    cells: list[str] = field(default_factory=list)
    vary: dict[str, list[bool | int | float | str]] = field(default_factory=dict)
    """Other options with their values. An empty list stands for all that there are."""
    budget: int | None = option(
        None, COMPARISON, "most parameters of a model (default: the first variant's at --units)", 1
    )
    seeds: int = option(3, COMPARISON, "runs of each variant, from --seed on", 1, most=100)
    equal_width: bool = option(True, COMPARISON, "also run every variant at the narrowest's width")
    metric: str | None = option(
        None, COMPARISON, "the validation figure to compare (default: the task's own)"
    )


def variants(plan: Plan, options: type[Checked], given: Settings) -> list[Settings]:
    """Every combination of the plan's values. A cell takes only those options that it has."""
    specs = {spec.name: spec for spec in fields(options)}
    wanted = {"cell": list(plan.cells)} if plan.cells else {}
    axes = {}
    for name, values in (wanted | plan.vary).items():
        name = name.lstrip("-").replace("-", "_")
        axes[name] = _values(name, values, specs)
    usual = given.get("cell", specs["cell"].default)
    cells = axes.get("cell", [usual])
    for name in sorted(own_options(options) & {*axes, *given}):
        if not any(name in registry.find(cell).options for cell in cells):
            fix = "for the number of layers, vary layers" if name == "depth" else "drop it"
            raise InputError(f"{flag(name)} does not apply to {' or '.join(cells)}; {fix}")
    found: list[Settings] = []
    for chosen in product(*axes.values()):
        variant: Settings = dict(zip(axes, chosen, strict=True))
        if (variant := for_cells([variant.get("cell", usual)], variant, options)) not in found:
            found.append(variant)
        if len(found) > _MOST_VARIANTS:
            raise InputError(f"that makes over {_MOST_VARIANTS} variants; vary less at a time")
    if len(found) < 2:
        raise InputError("nothing to compare; try --cells lstm gru, or --vary layers 1 2")
    return found


def own_options(options: type[Checked]) -> set[str]:
    """The names of the options that only some cells have."""
    return {spec.name for spec in fields(options) if spec.metadata["group"] == CELL}


def options_of(options: Any, settings: Settings) -> Any:
    """A task's checked options, from settings that may include those of other cells."""
    return options(**for_cells([settings.get("cell", options.cell)], settings, options))


def label(variant: Settings) -> str:
    """Such as "gru, no-reset-gate, layers 2"."""

    def words(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return flag(name if value else f"no_{name}")[2:]
        return value if name == "cell" else f"{flag(name)[2:]} {value}"

    return ", ".join(words(*setting) for setting in variant.items())


def typed(words: Iterable[str]) -> list[Any]:
    """Values from the command line, as a recipe would give them."""

    def value(word: str) -> Any:
        try:
            return tomllib.loads(f"value = {'0' * word.startswith('.')}{word.lower()}")["value"]
        except tomllib.TOMLDecodeError:
            return word

    return list(map(value, words))


def for_cells(cells: list[str], settings: Settings, options: type[Checked]) -> Settings:
    """The settings without those that belong only to other cells."""
    others = own_options(options).difference(*(registry.find(cell).options for cell in cells))
    return {name: value for name, value in settings.items() if name not in others}


def _values(name: str, values: list[Any], specs: Mapping[str, Field[Any]]) -> list[Any]:
    free = [
        spec.name
        for spec in specs.values()
        if spec.metadata["group"] in (START, MODEL, CELL, TRAINING) and spec.name not in _FIXED
    ]
    if name not in free:
        raise InputError(
            f"cannot vary {flag(name)[2:]}: runs share their data, and the budget sets their "
            f"width; choose from {', '.join(flag(name)[2:] for name in free)}"
        )
    kind = specs[name].type
    if values:
        return [parse_fields({name: kind}, {name: value})[name] for value in values]
    if bool in (kind, *get_args(kind)):
        return [False, True]
    if every := list(registry.CELLS if name == "cell" else choices(kind)):
        return every
    raise InputError(f"--vary {flag(name)[2:]} needs values; write two or more after it")
