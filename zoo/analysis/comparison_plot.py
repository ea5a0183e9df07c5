"""A comparison as one picture: every run's learning curve, and the best point of each."""

from pathlib import Path

import numpy as np

from zoo.analysis.comparison import Comparison, direction
from zoo.analysis.drawing import colour, panels


def save_plot(found: Comparison, path: Path) -> None:
    """The path's suffix sets the format."""
    entries, sign = [*found.equal_budget, *found.equal_width], direction(found.metric)
    figure, (curves, ranges) = panels(10, max(3.4, 0.4 * len(entries)), 2)
    for index, entry in enumerate(entries):
        style, own = "-" if index < len(found.equal_budget) else "--", colour(index)
        for run in entry.runs:
            curves.plot(*zip(*run.curve, strict=True), style, color=own, linewidth=1, alpha=0.8)
        ranges.plot(entry.range, [index] * 2, color=own, linewidth=8, alpha=0.25)
        ranges.plot([run.score for run in entry.runs], [index] * found.seeds, "o", color=own)
        ranges.plot(entry.median, index, "|", color=own, markersize=18, markeredgewidth=2)
    # The first validations are so poor that they would flatten the rest.
    runs = [run for entry in entries for run in entry.runs]
    best = max(sign * run.score for run in runs)
    usual = min(np.quantile([sign * value for _, value in run.curve], 0.3) for run in runs)
    if margin := (best - usual) / 10:
        curves.set_ylim(sorted([sign * (best + margin), sign * (usual - margin)]))
    curves.set(xlabel="step", ylabel=f"validation {found.metric}")
    names = [f"{entry.name}\nwidth {entry.width}" for entry in entries]
    ranges.set_yticks(range(len(entries)), names, parse_math=False)
    ranges.set(xlabel=f"best {found.metric} of each seed", ylim=(len(entries) - 0.5, -0.5))
    ranges.locator_params(axis="x", nbins=5)
    figure.savefig(path, dpi=110)
