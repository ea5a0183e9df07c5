"""The command line of a task: flags over a recipe over defaults, and the closing summary."""

import json
import shlex
import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, get_args

from zoo.cli import Parser, add_import_flag, import_modules, run_command
from zoo.console import figures, printable_lines
from zoo.data.files import read_text
from zoo.errors import InputError
from zoo.options import RUN, Checked
from zoo.parsing import parse_fields
from zoo.serving.card import model_card
from zoo.serving.folder import CARD
from zoo.types import Metrics, signatures

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

Model = TypeVar("Model", bound="Predictor")
TaskOptions = TypeVar("TaskOptions", bound=Checked)
Data = TypeVar("Data")
Notes = dict[str, str | Metrics]


@dataclass(frozen=True)
class Result(Generic[Model]):
    """A finished run: the model as loaded from its folder, and its figures."""

    model: Model
    folder: Path
    examples: dict[str, int]
    valid: Metrics
    test: Metrics
    notes: Notes = field(default_factory=dict)
    """What else the task has to show, by name."""


def read_splits(
    train: Data,
    options: Any,
    read: Callable[[Any], Data],
    hold_out: Callable[[], tuple[Data, Data]],
) -> dict[str, Data]:
    """The data by split: `options.valid` or else what is held out, and any `options.test`."""
    train, valid = hold_out() if options.valid is None else (train, read(options.valid))
    test = {} if options.test is None else {"test": read(options.test)}
    return {"train": train, "valid": valid, **test}


def finished(
    model: Model,
    folder: Path,
    options: Checked,
    origin: str,
    counts: dict[str, int],
    metrics: dict[str, Metrics],
    notes: Notes | None = None,
) -> Result[Model]:
    """Writes the model's card, and gathers the run's result. `counts` and `metrics` go by split."""
    card = model_card(
        model.task,
        model.keras_model.count_params(),
        model.loss_unit or model.unit,
        origin,
        options,
        metrics,
    )
    (folder / CARD).write_text(card, "utf-8")
    examples = {name: counts.get(name, 0) for name in ("train", "valid", "test")}
    return Result(model, folder, examples, metrics["valid"], metrics.get("test", {}), notes or {})


def main(
    task: str, options: type[TaskOptions], train: Callable[[TaskOptions], Result[Any]], sample: str
) -> None:
    """Runs `python -m tasks.TASK`. `sample` is the text in the command that it suggests next."""

    def command() -> None:
        started = time.perf_counter()
        parser = Parser(
            prog=f"python -m tasks.{task}", usage="%(prog)s [options]", description=options.__doc__
        )
        group = parser.add_options(options)[RUN]
        group.add_argument(
            "--recipe", type=Path, metavar="FILE.toml", help="options; flags override it"
        )
        group.add_argument("--json", action="store_true", help="print the result as one object")
        add_import_flag(group)
        flags = vars(parser.parse_args())
        recipe, as_json, modules = (flags.pop(name) for name in ("recipe", "json", "modules"))
        import_modules(modules)
        result = train(options(**(read_recipe(recipe, options) if recipe else {}) | flags))
        seconds = time.perf_counter() - started
        print(_as_json(result, seconds) if as_json else _summary(result, seconds, modules, sample))

    run_command(command)


def read_recipe(path: Path, options: type[Checked]) -> dict[str, Any]:
    """The options in a TOML file, whose keys are flags without their leading dashes."""
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML ({error}); write lines like units = 64"
        ) from None
    try:
        # An option that takes a path, or from Python something more, takes only a path here.
        types = {
            spec.name: str if str in get_args(spec.type) else spec.type for spec in fields(options)
        }
        return parse_fields(types, {key.replace("-", "_"): value for key, value in values.items()})
    except InputError as error:
        raise InputError(f"{path}: {error}; --help lists the options") from None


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
            f"  python -m zoo export {model} exported/{result.model.task}",
        ]
    )


def _note(name: str, note: str | Metrics) -> str:
    text = printable_lines(note) if isinstance(note, str) else figures(note)
    return f"  {name:<9} " + text.replace("\n", "\n" + " " * 12)
