"""python -m zoo: list, predict with, evaluate, export and inspect models."""

import sys

from zoo.cli import Parser, run_command
from zoo.commands import evaluate, export, inspect, listing, predict

_COMMANDS = {
    "list": listing,
    "predict": predict,
    "evaluate": evaluate,
    "export": export,
    "inspect": inspect,
}


def _dispatch() -> None:
    top = Parser(prog="python -m zoo", description="Use pretrained models, and your own.")
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        parser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_flags(parser)
        parser.set_defaults(run=command.run)
    # Only a parser without subcommands lets flags stand between MODEL and the texts.
    own = subparsers.choices.get("".join(sys.argv[1:2]))
    arguments = own.parse_intermixed_args(sys.argv[2:]) if own else top.parse_args()
    arguments.run(arguments)


def main() -> None:
    """The entry point of `rnn-zoo`."""
    run_command(_dispatch)


if __name__ == "__main__":
    main()
