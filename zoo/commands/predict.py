"""Answer the given texts, the lines or rows of a file, or standard input, one result a line."""

import argparse
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.cli import Parser
from zoo.commands import shared
from zoo.console import Output, printable_lines, say
from zoo.data.batching import groups
from zoo.data.columns import Layout, Row
from zoo.data.files import as_lines, bounded_lines, decoding, open_text, require_existing
from zoo.data.jsonl import as_cell
from zoo.data.tables import Table
from zoo.data.tfds import is_tfds
from zoo.errors import InputError
from zoo.options import UTF8, DecodingOptions, SamplingOptions
from zoo.serving.spreadsheet import write_answers

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor


def add_flags(parser: Parser) -> None:
    shared.add_model(parser)
    parser.add_argument("texts", nargs="*", default=[], metavar="TEXT")
    parser.add_argument(
        "--input", type=Path, metavar="FILE", help="one text a line, a table, or a tagger's CoNLL"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE.csv", help="write the input with the answers beside it"
    )
    parser.add_argument("--json", action="store_true", help="print every field")
    parser.add_options(DecodingOptions, SamplingOptions, *shared.INPUT_OPTIONS, show_defaults=False)


def run(arguments: argparse.Namespace) -> None:
    _check(arguments)
    writing, reading = (
        shared.given(arguments, DecodingOptions),
        shared.given(arguments, *shared.INPUT_OPTIONS),
    )
    model = shared.load(arguments)
    options = model.input_options(**shared.applying(reading, model.input_options, model))
    answer = _Answer(model, options, shared.applying(writing, model.predict_options, model))
    # A byte-order mark is read too, so that a file that is given back keeps its own.
    encoding = "utf-8" if options.encoding == UTF8 else options.encoding
    if arguments.input and (table := model.input_table(arguments.input, options)):
        say(f"reading {table.origin}")
        _answer_table(table, answer, arguments)
    else:
        with _lines(arguments, encoding) as lines:
            if arguments.out:
                texts = model.texts_in(lines, _name(arguments), options)
                rows = (Row(number, [as_cell(text)]) for number, text in enumerate(texts, 1))
                _answer_table(Table(None, rows, Layout(0, 0, 0), ""), answer, arguments)
            else:
                _answer_lines(lines, answer, arguments, Output(arguments.json, encoding))
    if answer.cut:
        most = model.tokenizer.config.max_length
        say(f"{answer.cut:,} of the texts had to be cut to {most:,} tokens")


class _Answer:
    """A model's `predict` for cells and lines. It counts the texts that are read only in part."""

    def __init__(self, model: "Predictor", reading: Any, writing: dict[str, Any]) -> None:
        self.model, self.reading, self.writing, self.cut = model, reading, writing, 0

    def __call__(self, cells: list[str]) -> list[Any]:
        texts = [self.model.from_cell(cell, self.reading) for cell in cells]
        self.cut += self.model.count_cut(texts)
        return self.model.predict(texts, **self.writing)

    def stream(self, cell: str) -> Iterator[str]:
        self.cut += self.model.count_cut([text := self.model.from_cell(cell, self.reading)])
        return self.model.stream(text, **self.writing)


def _check(arguments: argparse.Namespace) -> None:
    source, out = arguments.input, arguments.out
    if arguments.texts and source:
        raise InputError("both texts and --input were given; give one or the other")
    if source and not is_tfds(source):
        require_existing(source)
    if out and arguments.json:
        raise InputError("--out writes CSV and --json prints JSON; give one or the other")
    if out and (out.suffix.lower() != ".csv" or (source and out.resolve() == source.resolve())):
        raise InputError(f"the answers cannot go to {out}; give --out a new name that ends in .csv")


def _answer_table(table: Table, answer: _Answer, arguments: argparse.Namespace) -> None:
    if arguments.out:
        count = write_answers(table, answer, answer.model.answer_columns, arguments.out)
        say(f"Saved {count:,} rows as {arguments.out}.")
        return
    output = Output(arguments.json, "utf-8")
    for texts in groups(table.texts()):
        output.results(answer(texts))


def _answer_lines(
    lines: Iterator[str], answer: _Answer, arguments: argparse.Namespace, output: Output
) -> None:
    is_typed = not (arguments.texts or arguments.input) and sys.stdin.isatty()
    # Typed lines are answered one by one, and a lone text is shown as it is written.
    while first := list(islice(lines, 1 if is_typed else 2)):
        if len(first) == 1 and sys.stdout.isatty() and not (arguments.json or arguments.input):
            for piece in answer.stream(*as_lines(first)):
                print(printable_lines(piece), end="", flush=True)
            print()
        else:
            ready = chain(first, () if is_typed else lines)
            answer.model.respond(ready, _name(arguments), answer.reading, answer, output)


def _name(arguments: argparse.Namespace) -> str:
    return str(arguments.input or "the input")


@contextmanager
def _lines(arguments: argparse.Namespace, encoding: str) -> Iterator[Iterator[str]]:
    if arguments.texts:
        yield (f"{text}\r\n" for text in arguments.texts)
    elif arguments.input:
        with open_text(arguments.input, encoding) as file:
            yield bounded_lines(file, arguments.input)
    else:
        with decoding(encoding):
            stdin = io.TextIOWrapper(sys.stdin.buffer, encoding, newline="\n")
            yield bounded_lines(stdin, "standard input")
