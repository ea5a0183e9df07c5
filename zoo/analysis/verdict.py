"""A comparison as a table and in words."""

from collections.abc import Iterator
from statistics import median

from zoo.analysis.comparison import FEWEST_SEEDS, Comparison, Entry, Gain, Split, direction
from zoo.console import table


def as_text(found: Comparison) -> str:
    """What `tasks.compare` prints."""
    better = "higher" if direction(found.metric) > 0 else "lower"
    entries = [*found.equal_budget, *found.equal_width]
    header = ["", "width", "parameters", "each seed", "median", "range", "best step", "tokens/s"]
    has_test = entries[0].runs[0].test is not None
    lines = [
        f"Best validation {found.metric} ({better} is better), within {found.budget:,} parameters",
        "",
        table([[*header, "test"] if has_test else header, *map(_row, entries)]),
        "",
        *(f"{pair.name} over {pair.over}: {_gain(pair)}" for pair in found.pairs),
        *map(_split, found.splits),
        "",
        *_verdict(found),
        *_warnings(entries),
    ]
    return "\n".join(lines)


def _row(entry: Entry) -> list[str]:
    tests = [run.test for run in entry.runs if run.test is not None]
    return [
        entry.name,
        str(entry.width),
        f"{entry.parameters:,}",
        " ".join(f"{run.score:.4f}" for run in entry.runs),
        f"{entry.median:.4f}",
        "{:.4f} to {:.4f}".format(*entry.range),
        f"{median(run.best_step for run in entry.runs):,.0f}",
        f"{entry.tokens_per_second:,.0f}",
        *([f"{median(tests):.4f}"] if tests else []),
    ]


def _gain(part: Gain) -> str:
    return f"{part.gain:+.4f} (ranges {'overlap' if part.overlap else 'apart'})"


def _split(split: Split) -> str:
    share = split.structure_share
    shares = "" if share is None else f"; that is {share:.0%} and {1 - share:.0%}"
    return (
        f"Of the {split.gain:+.4f} of {split.name} over {split.over}, structure gives "
        f"{_gain(split.structure)} and width {_gain(split.width)}{shares}."
    )


def _verdict(found: Comparison) -> Iterator[str]:
    if found.winner:
        yield f"Winner: {found.winner}. Each of its runs beat every other variant's at this budget."
    elif found.seeds < FEWEST_SEEDS:
        yield f"No winner: that takes at least {FEWEST_SEEDS} seeds."
    else:
        yield "No winner: the best range overlaps another."
    chance = (
        f"With --seeds {found.seeds}, the ranges of two equally good variants are apart "
        f"{100 * found.chance_of_separation:.3g}% of the time"
    )
    if (count := len(found.equal_budget)) > 2:
        chance += f", and one of {count} leads the rest {100 * found.chance_of_a_winner:.3g}%"
    yield f"{chance}."


def _warnings(entries: list[Entry]) -> Iterator[str]:
    runs = [(entry, run) for entry in entries for run in entry.runs]
    for entry, run in runs:
        if run.ending == "diverged":
            yield f"Seed {run.seed} of {entry.name} diverged; its figure is from before that."
    if late := sum(run.best_step == run.curve[-1][0] for _, run in runs):
        yield f"{late} of {len(runs)} runs were best at their end; longer ones may rank otherwise."
