"""The command line of a task: flags over a recipe over defaults, and the closing summary."""

import json
import shlex
import time
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_origin

from tasks.record import Record
from tasks.task import Result, Task
from tasks.transfer import adopted
from zoo.cli import Parser, add_import_flag, import_modules, run_command
from zoo.console import figures, printable_lines
from zoo.data.files import read_text
from zoo.errors import InputError
from zoo.fields import Checked
from zoo.options import RUN
from zoo.parsing import parse_fields
from zoo.types import Metrics, signatures


def main(task: type[Task[Any, Any]]) -> None:
    """Runs `python -m tasks.TASK`."""

    def command() -> None:
        started, options = time.perf_counter(), task.options_type
        parser = Parser(
            prog=f"python -m tasks.{task.name}",
            usage="%(prog)s [options]",
            description=options.__doc__,
        )
        add_run_flags(parser.add_options(options)[RUN])
        flags = vars(parser.parse_args())
        recipe, as_json, modules = (flags.pop(name) for name in ("recipe", "json", "modules"))
        import_modules(modules)
        given = (read_recipe(recipe, options) if recipe else {}) | flags
        result = task.run(options(**adopted(task.name, _as_begun(task.name, given) | given)))
        seconds = time.perf_counter() - started
        if as_json:
            print(_as_json(result, seconds))
        else:
            print(_summary(result, seconds, modules, task.sample))
        if result.ending == "interrupted":
            raise KeyboardInterrupt

    run_command(command)


def add_run_flags(group: Any) -> None:
    """`--recipe`, `--json` and `--import`."""
    group.add_argument(
        "--recipe", type=Path, metavar="FILE.toml", help="options; flags override it"
    )
    group.add_argument("--json", action="store_true", help="print the result as one object")
    add_import_flag(group)


def read_recipe(path: Path, *options: type[Checked]) -> dict[str, Any]:
    """The options in a TOML file, whose keys are flags without their leading dashes."""
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML ({error}); write lines like units = 64"
        ) from None
    types = {spec.name: _in_recipe(spec.type) for group in options for spec in fields(group)}
    try:
        return parse_fields(types, {key.replace("-", "_"): value for key, value in values.items()})
    except InputError as error:
        raise InputError(f"{path}: {error}; --help lists the options") from None


def _as_begun(task: str, given: dict[str, Any]) -> dict[str, Any]:
    """The options of the run that is to be resumed, which need not be given again."""
    if not (given.get("resume") and given.get("out")):
        return {}
    if record := Record.read(folder := Path(given["out"])):
        record.require_task(task, folder)
        return record.options
    if given.keys() <= {"resume", "out", "threads"}:  # which would train on the default data
        raise InputError(
            f"{folder} holds no run to resume; check --out, or repeat the whole command"
        )
    return {}


def _in_recipe(kind: Any) -> Any:
    """An option that takes a path, or from Python something more, takes only a path there."""
    return str if str in get_args(kind) and get_origin(kind) not in (list, dict) else kind


def _as_json(result: Result[Any], seconds: float) -> str:
    signed = {"valid": signatures(result.valid), "test": signatures(result.test)}
    return json.dumps(
        {
            "task": result.model.task,
            "model": str(result.folder),
            "parameters": result.model.keras_model.count_params(),
            "seconds": round(seconds, 1),
            "examples": result.examples,
            "valid": result.valid,
            "test": result.test,
            **({"signatures": signed} if signed["valid"] else {}),
            **result.notes,
        }
    )


def _summary(result: Result[Any], seconds: float, modules: list[str], sample: str) -> str:
    model = shlex.join([str(result.folder), *(f"--import={module}" for module in modules)])
    notes = {"valid": result.valid, "test": result.test, **result.notes}
    return "\n".join(
        [
            f"\nSaved {result.folder} after {seconds:.0f} s.",
            *(_note(name, note) for name, note in notes.items() if note),
            "\nNext:",
            f"  python -m zoo predict {model} {shlex.quote(sample)}",
            f"  python -m zoo evaluate {model} --test FILE",
            f"  python -m zoo inspect {model} --input FILE",
            f"  python -m zoo export {model} exported/{result.model.task}",
        ]
    )


def _note(name: str, note: str | Metrics) -> str:
    text = printable_lines(note) if isinstance(note, str) else figures(note)
    return f"  {name:<9} " + text.replace("\n", "\n" + " " * 12)
