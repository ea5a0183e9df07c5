"""Reruns a recipe, and prints its figure beside the baseline and the published one.

DATA is a folder laid out as docs/benchmarks.md describes. Further flags go to the task's command.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.catalogue import RUNS
from benchmarks.commands import header, python, row
from benchmarks.shipping import ship
from zoo.console import figures
from zoo.fields import flag
from zoo.serving.folder import PRETRAINED


def train(run, paths, out, more):
    """The command's report, its seconds and its peak memory."""
    task, *words = run.task.split()
    words += [f"{flag(name)}={path}" for name, path in paths.items()] + run.flags.split()
    words += [f"--recipe={run.recipe}"] * bool(run.recipe)
    output, seconds, peak = python("-m", f"tasks.{task}", *words, *more, "--out", out, "--json")
    return json.loads(output), f"{seconds:.0f}", f"{peak:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("name", choices=RUNS)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, help="keep the model in this folder")
    parser.add_argument("--ship", action="store_true", help="replace the pretrained model")
    arguments, more = parser.parse_known_args()
    run = RUNS[arguments.name]
    if arguments.ship and run.name not in PRETRAINED:
        parser.error(f"only these are shipped: {', '.join(PRETRAINED)}")
    with tempfile.TemporaryDirectory() as scratch:
        paths, out = run.paths(arguments.data, Path(scratch)), arguments.out or Path(scratch, "run")
        report, *costs = train(run, paths, out, more)
        splits = {name: report[name] for name in ("baseline", "valid", "test") if report.get(name)}
        if arguments.ship:
            splits = ship(run, out, paths, more)
    for name, metrics in splits.items():
        print(f"{name}: {figures(metrics)}\n")
    if splits:
        found = f"{splits[last := [*splits][-1]][run.figure]:.4f} ({last})"
    else:
        found = "; ".join(f"{own['median']:.4f}, {own['name']}" for own in report["equal_budget"])
    header("Run", run.figure, "Baseline", "Published", "Seconds", "Peak GB")
    row(run.name, found, run.baseline, run.published, *costs)


if __name__ == "__main__":
    main()
