"""What all commands share: flags from option dataclasses, and errors in one line."""

import argparse
import importlib
import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn, get_args

from zoo import runtime
from zoo.console import printable
from zoo.errors import InputError
from zoo.fields import Checked, choices, flag
from zoo.options import GROUPS


class Parser(argparse.ArgumentParser):
    """Reports a usage error as an `InputError`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_abbrev=False, **kwargs)

    def error(self, message: str) -> NoReturn:
        import difflib

        unknown = re.match(r"unrecognized arguments:.*? (--[\w-]+)", message)
        known = re.findall(r"--[\w-]+", self.format_help())
        similar = difflib.get_close_matches(unknown[1], known, 1) if unknown else []
        fix = f"did you mean {similar[0]}?" if similar else f"see {self.prog} --help"
        raise InputError(f"{message}; {fix}")

    def add_options(self, *options: type[Checked], show_defaults: bool = True) -> dict[str, Any]:
        """Adds a flag for each field, and returns the groups of the help by title.

        A flag that is not given is absent from the parsed arguments.
        """
        groups = {title: self.add_argument_group(title) for title in GROUPS}
        for spec in {spec.name: spec for group in options for spec in fields(group)}.values():
            if not spec.metadata:
                continue
            kinds = get_args(spec.type) or (spec.type,)
            parsing: dict[str, Any]
            if allowed := choices(spec.type):
                parsing = {"choices": allowed}
            elif bool in kinds:
                parsing = {"action": argparse.BooleanOptionalAction}
            else:
                kind = next(kind for kind in (int, float, str) if kind in kinds)
                parsing = {"type": kind, "metavar": {int: "N", float: "X"}.get(kind)}
            is_shown = show_defaults and spec.default is not None and spec.default is not False
            help = spec.metadata["help"] + (f" (default: {spec.default})" if is_shown else "")
            groups[spec.metadata["group"]].add_argument(
                flag(spec.name), default=argparse.SUPPRESS, help=help, **parsing
            )
        return groups


def add_import_flag(parser: Any) -> None:
    """`--import`, whose values go to `import_modules`."""
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module that registers your own cells",
    )


def import_modules(names: Iterable[str]) -> None:
    """Imports users' modules from the current directory or the path."""
    for name in names:
        runtime.load_quietly()
        sys.path.append(str(Path.cwd()))
        try:
            importlib.import_module(name.removesuffix(".py"))
        except (ModuleNotFoundError, TypeError, ValueError) as error:
            raise InputError(
                f"cannot import {name} ({error}); give the name of a Python file in this folder"
            ) from None


def run_command(command: Callable[[], None]) -> None:
    """Runs a command. A user's mistake ends it with one line and status 2, not a traceback."""
    runtime.own_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label that the locale cannot spell
    try:
        command()
        sys.stdout.flush()
    except InputError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
