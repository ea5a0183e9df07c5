"""Summarise a model's gates, memory and gradients on some texts, and write a page of them."""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from zoo.cli import Parser
from zoo.commands import shared
from zoo.console import say
from zoo.data.files import require_existing
from zoo.data.tfds import is_tfds
from zoo.data.writing import write_text
from zoo.errors import InputError
from zoo.options import InspectionOptions
from zoo.serving import loading
from zoo.training.history import read_history


def add_flags(parser: Parser) -> None:
    shared.add_model(parser)
    parser.add_argument(
        "--input", required=True, type=Path, metavar="FILE", help="as for predict or evaluate"
    )
    parser.add_argument(
        "--out", type=Path, metavar="REPORT.html", help="(default: inspect-MODEL.html)"
    )
    parser.add_argument("--json", action="store_true", help="print every figure")
    parser.add_options(InspectionOptions, *shared.INPUT_OPTIONS)


def run(arguments: argparse.Namespace) -> None:
    given, folder = shared.given(arguments, *shared.INPUT_OPTIONS), loading.find(arguments.model)
    most_tokens = InspectionOptions(**shared.given(arguments, InspectionOptions)).max_tokens
    name, source = folder.resolve().name, arguments.input
    out = arguments.out or Path(f"inspect-{name}.html")
    if out.suffix.lower() not in (".html", ".htm") or out.resolve() == source.resolve():
        raise InputError(f"the page cannot be {out}; give --out a new name that ends in .html")
    if not is_tfds(source):
        require_existing(source)
    history, model = read_history(folder), shared.load(arguments)
    from zoo.analysis import inspection, page, summary

    options = model.input_options(**shared.applying(given, model.input_options, model))
    texts: Iterable[Any]
    if table := model.input_table(source, options):
        texts = (model.from_cell(cell, options) for cell in table.texts())
    else:
        texts = model.inspection().read_file(source, options)
    report = inspection.inspect(model, texts, history, most_tokens)
    write_text(out, page.as_html(report, name))
    print(json.dumps(asdict(report)) if arguments.json else summary.as_text(report), flush=True)
    say(f"Saved {out}.")
