"""Times everything that users call beside its peers, and prints the worst ratios first.

Run nothing else meanwhile. The texts come from the installed packages.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.commands import header, row
from benchmarks.speed import classifying, costs, decoding, limits, training
from benchmarks.speed.harness import OURS

SUITES = {
    "training": training.run,
    "classifying": classifying.run,
    "decoding": decoding.run,
    "costs": costs.run,
    "limits": limits.run,
}


def report(timings):
    """`timings` holds a `Timing` of each case from each round."""
    rounds = defaultdict(list)
    for timing in timings:
        rounds[timing.suite, timing.case, timing.unit].append(timing)
    compared, alone, ratios = [], [], defaultdict(list)
    for (suite, case, unit), own in rounds.items():
        values = {name: median(timing.values[name] for timing in own) for name in own[0].values}
        ours = values.pop(OURS)
        cells = [suite, case, f"{_shown(ours)} {unit}"]
        if not values:
            alone.append(cells)
            continue
        gains = {n: ours / v if unit.endswith("/s") else v / ours for n, v in values.items()}
        against = ", ".join(f"{gain:.2f}× {name}" for name, gain in gains.items())
        compared.append((min(gains.values()), [*cells, against, own[0].note]))
        for group, name in product(own[0].groups, gains):
            ratios[suite, group, name].append(gains[name])
    header("Suite", "Case", OURS, "As fast as", "Note")
    for _, cells in sorted(compared):
        row(*cells)
    print()
    for (suite, group, name), gains in sorted(ratios.items()):
        if len(gains) > 1:
            mean = geometric_mean(gains)
            print(f"{suite}, {group}: {mean:.2f}× {name}, the geometric mean of {len(gains)}")
    if alone:
        print()
        header("Suite", "Case", OURS)
        for cells in alone:
            row(*cells)


def _shown(value):
    return f"{float(f'{value:.3g}'):,.10g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--rounds", type=int, default=1, help="report the median of this many")
    arguments, timings = parser.parse_args(), []
    for _ in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as scratch:
            for name in arguments.suites:
                for timing in SUITES[name](Path(scratch)):
                    print(timing.case, timing.values, file=sys.stderr, flush=True)
                    timings.append(timing)
    report(timings)


if __name__ == "__main__":
    main()
