"""python -m zoo: predict with, evaluate and export trained models."""

import argparse
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from zoo import runtime
from zoo.cli import Parser, add_import_flag, import_modules, run_command
from zoo.console import figures, printable
from zoo.data.files import decoding, open_text
from zoo.errors import InputError
from zoo.options import TableOptions

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

_LINES_AT_A_TIME = 4096


def predict(arguments: argparse.Namespace) -> None:
    """Print one result a line for the given texts, the lines of a file, or standard input."""
    if arguments.texts and arguments.input:
        raise InputError("both texts and --input were given; give one or the other")
    is_typed = not (arguments.texts or arguments.input) and sys.stdin.isatty()
    with _texts(arguments) as texts:
        model = _load(arguments)
        while group := list(islice(texts, 1 if is_typed else _LINES_AT_A_TIME)):
            for result in model.predict([text.rstrip("\r\n") for text in group]):
                print(json.dumps(asdict(result)) if arguments.json else printable(str(result)))
            sys.stdout.flush()


def evaluate(arguments: argparse.Namespace) -> None:
    """Print a model's figures on labelled data."""
    names = [spec.name for spec in fields(TableOptions) if spec.name in arguments]
    options = TableOptions(**{name: getattr(arguments, name) for name in names})
    count, metrics = _load(arguments).evaluate(arguments.test, options)
    report = {"examples": {"test": count}, "test": metrics}
    print(json.dumps(report) if arguments.json else f"{count:,} examples  {figures(metrics)}")


def export(arguments: argparse.Namespace) -> None:
    """Write a SavedModel for TensorFlow Serving to DIR/1, then DIR/2, and so on."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    model = _load(arguments)
    from zoo.serving import export

    print(export.export(model, arguments.directory))


def _load(arguments: argparse.Namespace) -> "Predictor":
    from zoo.serving import loading

    folder = loading.find(arguments.model)
    import_modules(arguments.modules)
    runtime.start(loading.read_config(folder).encoder)
    return loading.load(folder)


@contextmanager
def _texts(arguments: argparse.Namespace) -> Iterator[Iterator[str]]:
    encoding = TableOptions(encoding=arguments.encoding).encoding
    if arguments.texts:
        yield iter(arguments.texts)
    elif arguments.input:
        with open_text(arguments.input, encoding) as file:
            yield file
    else:
        with decoding("standard input", encoding):
            yield io.TextIOWrapper(sys.stdin.buffer, encoding, newline="\n")


def _parsers() -> tuple[Parser, dict[str, Parser]]:
    top = Parser(
        prog="python -m zoo",
        description="Use trained models. Train one with: python -m tasks.sentiment",
    )
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")
    parsers = {}
    for command in (predict, evaluate, export):
        name, summary = command.__name__, command.__doc__
        parser = parsers[name] = subparsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(command=command)
        parser.add_argument("model", metavar="MODEL", help="a folder, or a name in saved_models/")
        add_import_flag(parser)
    parsers["predict"].add_argument("texts", nargs="*", default=[], metavar="TEXT")
    parsers["predict"].add_argument("--input", type=Path, metavar="FILE", help="one text a line")
    parsers["predict"].add_argument(
        "--encoding", default=TableOptions.encoding, help="of the input"
    )
    parsers["predict"].add_argument("--json", action="store_true", help="print every field")
    parsers["evaluate"].add_argument(
        "--test", required=True, metavar="SOURCE", help="file or folder"
    )
    parsers["evaluate"].add_argument("--json", action="store_true", help="print one JSON object")
    parsers["evaluate"].add_options(TableOptions)
    parsers["export"].add_argument("directory", metavar="DIR")
    return top, parsers


def _dispatch() -> None:
    top, parsers = _parsers()
    name, *rest = sys.argv[1:] or [""]
    # Only a parser without subcommands lets flags stand between MODEL and the texts.
    arguments = parsers[name].parse_intermixed_args(rest) if name in parsers else top.parse_args()
    arguments.command(arguments)


def main() -> None:
    """The entry point of `rnn-zoo`."""
    run_command(_dispatch)


if __name__ == "__main__":
    main()
