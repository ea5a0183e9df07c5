"""What the commands that take a MODEL share."""

import argparse
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from zoo import runtime
from zoo.cli import Parser, add_import_flag, import_modules
from zoo.errors import InputError
from zoo.fields import Checked, flag
from zoo.options import PairOptions, TableOptions, TaggerInputOptions
from zoo.serving import loading

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

INPUT_OPTIONS = (TableOptions, TaggerInputOptions, PairOptions)


def add_model(parser: Parser) -> None:
    """MODEL and `--import`."""
    parser.add_argument("model", metavar="MODEL", help="a folder, or a name that `list` shows")
    add_import_flag(parser)


def load(arguments: argparse.Namespace) -> "Predictor":
    """The model, on a backend that is set up for it."""
    folder = loading.find(arguments.model)
    import_modules(arguments.modules)
    stored = loading.Stored.read(folder)
    runtime.start(stored.config.encoder.units)
    return stored.build()


def given(arguments: argparse.Namespace, *groups: type[Checked]) -> dict[str, Any]:
    """Those of the groups' options that were given, checked."""
    found: dict[str, Any] = {}
    for group in groups:
        own = {s.name: getattr(arguments, s.name) for s in fields(group) if s.name in arguments}
        group(**own)
        found |= own
    return found


def applying(options: dict[str, Any], group: type[Checked], model: "Predictor") -> dict[str, Any]:
    """The options, unless some are not among those that this model takes."""
    for name in sorted(options.keys() - {spec.name for spec in fields(group)}):
        raise InputError(f"{flag(name)} does not apply to a {model.task} model; drop it")
    return options
