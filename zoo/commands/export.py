"""Write a SavedModel for TensorFlow Serving to DIR/1, then DIR/2, and so on."""

import argparse
import os

from zoo.cli import Parser
from zoo.commands import shared


def add_flags(parser: Parser) -> None:
    shared.add_model(parser)
    parser.add_argument("directory", metavar="DIR")


def run(arguments: argparse.Namespace) -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    model = shared.load(arguments)
    from zoo.serving.export import export

    print(export(model, arguments.directory))
