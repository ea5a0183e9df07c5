"""Print a model's figures on data of the kind that it was trained on."""

import argparse
import json
from typing import Any

from zoo.cli import Parser
from zoo.commands import shared
from zoo.console import figures, say
from zoo.options import PairTestOptions, TableOptions, TaggedOptions
from zoo.types import signatures

_FILE_OPTIONS = (TableOptions, TaggedOptions, PairTestOptions)


def add_flags(parser: Parser) -> None:
    shared.add_model(parser)
    parser.add_argument(
        "--test", required=True, metavar="SOURCE", help="a file, a folder or tfds:NAME[:SPLIT]"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_options(*_FILE_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    given, model = shared.given(arguments, *_FILE_OPTIONS), shared.load(arguments)
    options = model.file_options(**shared.applying(given, model.file_options, model))
    count, metrics = model.evaluate(arguments.test, options, say)
    report: dict[str, Any] = {"examples": {"test": count}, "test": metrics}
    if signed := signatures(metrics):
        report["signatures"] = {"test": signed}
    print(json.dumps(report) if arguments.json else f"{count:,} {model.unit}s  {figures(metrics)}")
