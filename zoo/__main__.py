"""python -m zoo: predict with, evaluate, export and inspect trained models."""

import argparse
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from zoo import runtime
from zoo.cli import Parser, add_import_flag, import_modules, run_command
from zoo.console import Output, figures, printable_lines, say
from zoo.data.files import as_lines, decoding, open_text, require_existing, write_text
from zoo.errors import InputError
from zoo.options import (
    UTF8,
    Checked,
    DecodingOptions,
    InspectionOptions,
    PairOptions,
    PairTestOptions,
    SamplingOptions,
    TableOptions,
    TaggedOptions,
    TaggerInputOptions,
    flag,
)
from zoo.serving import loading
from zoo.serving.folder import HISTORY
from zoo.training.history import read_history
from zoo.types import signatures

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

_FILE_OPTIONS = (TableOptions, TaggedOptions, PairTestOptions)
_INPUT_OPTIONS = (TableOptions, TaggerInputOptions, PairOptions)


def predict(arguments: argparse.Namespace) -> None:
    """Print one result a line for the given texts, the lines of a file, or standard input."""
    if arguments.texts and arguments.input:
        raise InputError("both texts and --input were given; give one or the other")
    options = _given(arguments, DecodingOptions, TaggerInputOptions)
    # A byte-order mark is read too, so that a file that is given back keeps its own.
    encoding = "utf-8" if (given := options.pop("encoding", UTF8)) == UTF8 else given
    is_typed = not (arguments.texts or arguments.input) and sys.stdin.isatty()
    name, output = str(arguments.input or "the input"), Output(arguments.json, encoding)
    with _lines(arguments, encoding) as lines:
        model = _load(arguments)
        _check_applies(options, model.predict_options, model)
        # Typed lines are answered one by one, and a lone text is shown as it is written.
        while first := list(islice(lines, 1 if is_typed else 2)):
            if len(first) == 1 and sys.stdout.isatty() and not (arguments.json or arguments.input):
                for piece in model.stream(*as_lines(first), **options):
                    print(printable_lines(piece), end="", flush=True)
                print()
            else:
                model.respond(chain(first, () if is_typed else lines), name, output, **options)


def evaluate(arguments: argparse.Namespace) -> None:
    """Print a model's figures on data of the kind that it was trained on."""
    options, model = _given(arguments, *_FILE_OPTIONS), _load(arguments)
    _check_applies(options, model.file_options, model)
    count, metrics = model.evaluate(arguments.test, model.file_options(**options))
    report: dict[str, Any] = {"examples": {"test": count}, "test": metrics}
    if signed := signatures(metrics):
        report["signatures"] = {"test": signed}
    print(json.dumps(report) if arguments.json else f"{count:,} {model.unit}s  {figures(metrics)}")


def export(arguments: argparse.Namespace) -> None:
    """Write a SavedModel for TensorFlow Serving to DIR/1, then DIR/2, and so on."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    model = _load(arguments)
    from zoo.serving import export

    print(export.export(model, arguments.directory))


def inspect(arguments: argparse.Namespace) -> None:
    """Summarise a model's gates, memory and gradients on some texts, and write a page of them."""
    options, folder = _given(arguments, *_INPUT_OPTIONS), loading.find(arguments.model)
    most_tokens = InspectionOptions(**_given(arguments, InspectionOptions)).max_tokens
    name = folder.resolve().name
    out = arguments.out or Path(f"inspect-{name}.html")
    if out.suffix.lower() not in (".html", ".htm") or out.resolve() == arguments.input.resolve():
        raise InputError(f"the page cannot be {out}; give --out a new name that ends in .html")
    require_existing(arguments.input)
    history, model = read_history(folder / HISTORY), _load(arguments)
    from zoo.analysis import inspection, page, summary

    view = model.inspection()
    _check_applies(options, view.file_options, model)
    texts = view.read_file(arguments.input, view.file_options(**options))
    report = inspection.inspect(model, texts, history, most_tokens)
    write_text(out, page.as_html(report, name))
    print(json.dumps(asdict(report)) if arguments.json else summary.as_text(report), flush=True)
    say(f"Saved {out}.")


def _load(arguments: argparse.Namespace) -> "Predictor":
    folder = loading.find(arguments.model)
    import_modules(arguments.modules)
    runtime.start(loading.read_config(folder).encoder.units)
    return loading.load(folder)


def _given(arguments: argparse.Namespace, *groups: type[Checked]) -> dict[str, Any]:
    """Those of the groups' options that were given, checked."""
    given: dict[str, Any] = {}
    for group in groups:
        own = {s.name: getattr(arguments, s.name) for s in fields(group) if s.name in arguments}
        group(**own)
        given |= own
    return given


def _check_applies(options: dict[str, Any], group: type[Checked], model: "Predictor") -> None:
    for name in sorted(options.keys() - {spec.name for spec in fields(group)}):
        raise InputError(f"{flag(name)} does not apply to a {model.task} model; drop it")


@contextmanager
def _lines(arguments: argparse.Namespace, encoding: str) -> Iterator[Iterator[str]]:
    if arguments.texts:
        yield (f"{text}\r\n" for text in arguments.texts)
        return
    with open_text(arguments.input, encoding) if arguments.input else _stdin(encoding) as file:
        yield file


@contextmanager
def _stdin(encoding: str) -> Iterator[IO[str]]:
    with decoding("standard input", encoding):
        yield io.TextIOWrapper(sys.stdin.buffer, encoding, newline="\n")


def _parsers() -> tuple[Parser, dict[str, Parser]]:
    top = Parser(
        prog="python -m zoo",
        description="Use the models that `python -m tasks.TASK` trains.",
    )
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")
    parsers = {}
    for command in (predict, evaluate, export, inspect):
        name, summary = command.__name__, command.__doc__
        parser = parsers[name] = subparsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(command=command)
        parser.add_argument("model", metavar="MODEL", help="a folder, or a name in saved_models/")
        add_import_flag(parser)
    parsers["predict"].add_argument("texts", nargs="*", default=[], metavar="TEXT")
    parsers["predict"].add_argument(
        "--input", type=Path, metavar="FILE", help="one text a line; for a tagger also CoNLL"
    )
    parsers["predict"].add_argument("--json", action="store_true", help="print every field")
    parsers["predict"].add_options(
        DecodingOptions, SamplingOptions, TaggerInputOptions, show_defaults=False
    )
    parsers["evaluate"].add_argument(
        "--test", required=True, metavar="SOURCE", help="file or folder"
    )
    parsers["evaluate"].add_argument("--json", action="store_true", help="print one JSON object")
    parsers["evaluate"].add_options(*_FILE_OPTIONS)
    parsers["export"].add_argument("directory", metavar="DIR")
    parsers["inspect"].add_argument(
        "--input", required=True, type=Path, metavar="FILE", help="as for predict or evaluate"
    )
    parsers["inspect"].add_argument(
        "--out", type=Path, metavar="REPORT.html", help="(default: inspect-MODEL.html)"
    )
    parsers["inspect"].add_argument("--json", action="store_true", help="print every figure")
    parsers["inspect"].add_options(InspectionOptions, *_INPUT_OPTIONS)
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
