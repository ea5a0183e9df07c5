"""python -m tasks.compare: train variants of a model at an equal budget, and compare them."""

import json
import re
import sys
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from tasks.command import add_run_flags, read_recipe
from tasks.language_model import LanguageModelTask
from tasks.sentiment import SentimentTask
from tasks.seq2seq import Seq2SeqTask
from tasks.sizing import Sizer
from tasks.tagging import TaggingTask
from tasks.task import Task
from tasks.trials import Trials, check_folder
from zoo.analysis import plan
from zoo.analysis.comparison import Comparison, Entry, conclude
from zoo.analysis.plan import Plan, Settings
from zoo.analysis.verdict import as_text
from zoo.cli import Parser, import_modules, run_command
from zoo.console import say
from zoo.data.files import naming
from zoo.data.writing import write_text
from zoo.errors import InputError
from zoo.options import COMPARISON, RUN
from zoo.serving.folder import RUNS
from zoo.training import run

TASKS: dict[str, type[Task[Any, Any]]] = {
    task.name: task for task in (SentimentTask, TaggingTask, LanguageModelTask, Seq2SeqTask)
}
REPORT, PLOT = "comparison.json", "comparison.png"


def compare(name: str, wanted: Plan, **given: Any) -> Comparison:
    """Trains whatever runs are missing, and saves the report. `given` are the task's options."""
    kind, out = TASKS[name], _out(name, given)
    variants = plan.variants(wanted, kind.options_type, given)
    check_folder(out)
    if given.get("processes", 1) > 1:
        raise InputError("a comparison runs in one process; use --devices for several GPUs")
    if given.get("pretrained"):
        raise InputError("a comparison sizes its own networks; drop --pretrained")
    for variant in variants:
        plan.options_of(kind.options_type, given | variant)
    task = kind.read(plan.options_of(kind.options_type, given | variants[0]))
    trials = Trials(task, out, metric := wanted.metric or task.metric)
    run.start(task.options)

    sizer = Sizer(task, given, variants[0], wanted.budget)
    full = [(variant, sizer.widest(variant)) for variant in variants]
    least = min(width for _, width in full)
    narrowed = [(variant, least) for variant, own in full if own > least and wanted.equal_width]
    say(f"budget  {sizer.budget:,} parameters, with token vectors of {sizer.embedding_size}")

    entries, total = list[Entry](), wanted.seeds * len(full + narrowed)
    for variant, width in full + narrowed:
        label, options, runs = plan.label(variant), sizer.options(variant, width), []
        for seed in range(options.seed, options.seed + wanted.seeds):
            with naming(label):
                runs.append(last := trials.run(replace(options, seed=seed)))
            say(
                f"{len(entries) * wanted.seeds + len(runs)}/{total}  {label}, width {width}, "
                f"seed {seed}: {metric} {last.score:.4f} at step {last.best_step:,}"
            )
        entries.append(Entry.of(label, variant, width, sizer.count(variant, width), runs))
    groups = entries[: len(full)], entries[len(full) :]
    found = conclude(name, metric, sizer.budget, sizer.embedding_size, *groups)

    from zoo.analysis.comparison_plot import save_plot

    write_text(out / REPORT, json.dumps(asdict(found)) + "\n")
    save_plot(found, out / PLOT)
    return found


def _out(name: str, given: Settings) -> Path:
    return Path(given.get("out") or RUNS / f"compare-{name.replace('_', '-')}")


def _parser(task: type[Task[Any, Any]] | None) -> Parser:
    parser = Parser(
        prog="python -m tasks.compare",
        usage="%(prog)s TASK [--cells CELL ...] [--vary OPTION [VALUE ...]] [options]",
        description=f"{Plan.__doc__} Repeat a command to go on where it stopped.",
    )
    parser.add_argument("task", choices=TASKS, help="comes first; its own options apply too")
    groups = parser.add_options(Plan, *([task.options_type] if task else []))
    groups[COMPARISON].add_argument("--cells", nargs="+", metavar="CELL", help="such as lstm gru")
    groups[COMPARISON].add_argument(
        "--vary",
        nargs="+",
        action="append",
        default=[],
        metavar=("OPTION", "VALUE"),
        help="such as: layers 1 2, or for all of their values: bidirectional, skip, reset-gate",
    )
    add_run_flags(groups[RUN])
    return parser


def _command() -> None:
    task = next((TASKS[word] for word in sys.argv[1:] if word in TASKS), None)
    flags = vars(_parser(task).parse_args())
    name, path, as_json, cells, axes = map(flags.pop, ("task", "recipe", "json", "cells", "vary"))
    import_modules(flags.pop("modules"))
    recipe = read_recipe(path, TASKS[name].options_type, Plan) if path else {}
    # A flag that fixes an option overrides the recipe's values for it.
    vary = {key.replace("-", "_"): values for key, values in recipe.pop("vary", {}).items()}
    vary = {key: values for key, values in vary.items() if key not in flags}
    for words in axes:
        key, *values = re.split("[=, ]+", " ".join(words).strip(" ,"))
        vary[key.replace("-", "_")] = plan.typed(values)
    if cells or "cell" in flags:
        recipe["cells"] = re.findall("[^, ]+", " ".join(cells or []))
        recipe = plan.for_cells(
            recipe["cells"] or [flags["cell"]], recipe, TASKS[name].options_type
        )
    given = recipe | flags
    own = {spec.name: given.pop(spec.name) for spec in fields(Plan) if spec.name in given}
    try:
        found = compare(name, Plan(**own, vary=vary), **given)
    except KeyboardInterrupt:
        say("interrupted; the same command goes on from here")
        raise
    print(json.dumps(asdict(found)) if as_json else f"\n{as_text(found)}\n", flush=True)
    say(f"Saved {_out(name, given) / REPORT}, {PLOT}, and the models in runs/ beside them.")


if __name__ == "__main__":
    run_command(_command)
