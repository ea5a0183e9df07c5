"""What can be concluded from several seeds of several variants. Imports no framework."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from zoo.analysis.plan import Settings
from zoo.errors import InputError
from zoo.training.history import Ending, Validation
from zoo.types import Metrics

FEWEST_SEEDS = 3


def direction(metric: str) -> int:
    """1 if higher is better, and -1 if lower is."""
    return -1 if metric.endswith(("loss", "perplexity", "error")) else 1


@dataclass(frozen=True)
class Run:
    """One seed of one variant."""

    seed: int
    score: float
    """The best validation figure."""
    best_step: int
    test: float | None
    """The same figure for the saved model, if there is test data."""
    tokens_per_second: float
    ending: Ending
    model: str
    curve: list[tuple[int, float]]
    """The step and the figure of each validation."""

    @classmethod
    def of(
        cls,
        metric: str,
        history: Sequence[Validation],
        test: Metrics,
        seed: int,
        ending: Ending,
        model: str,
    ) -> "Run":
        if metric not in history[0].valid:
            raise InputError(f"--metric cannot be '{metric}'; use {', '.join(history[0].valid)}")
        curve = [(now.step, now.valid[metric]) for now in history]
        step, score = max(curve, key=lambda point: direction(metric) * point[1])
        # The first step compiles, and a laptop may sleep through any other.
        speed = median(now.tokens / now.train_seconds for now in history[1:] or history)
        return cls(seed, score, step, test.get(metric), speed, ending, model, curve)


@dataclass(frozen=True)
class Entry:
    """A variant at one width."""

    name: str
    settings: Settings
    width: int
    parameters: int
    median: float
    range: tuple[float, float]
    tokens_per_second: float
    runs: list[Run]

    @classmethod
    def of(
        cls, name: str, settings: Settings, width: int, parameters: int, runs: list[Run]
    ) -> "Entry":
        scores, speed = [run.score for run in runs], median(run.tokens_per_second for run in runs)
        spread = min(scores), max(scores)
        return cls(name, settings, width, parameters, median(scores), spread, speed, runs)

    def overlaps(self, other: "Entry") -> bool:
        """Whether the two ranges share any value."""
        return self.range[0] <= other.range[1] and other.range[0] <= self.range[1]


@dataclass(frozen=True)
class Gain:
    """By how much one median is better than another, and whether their ranges overlap."""

    gain: float
    overlap: bool


@dataclass(frozen=True)
class Pair(Gain):
    """The gain of one variant over another at an equal budget."""

    name: str
    over: str


@dataclass(frozen=True)
class Split(Pair):
    """A gain in two parts: that at equal width, and that from the units which then still fit."""

    structure: Gain
    width: Gain
    structure_share: float | None
    """None where the parts pull in opposite directions."""


@dataclass(frozen=True)
class Comparison:
    """The results of `tasks.compare`, as its JSON has them."""

    task: str
    metric: str
    budget: int
    embedding_size: int
    seeds: int
    equal_budget: list[Entry]
    equal_width: list[Entry]
    """The other variants at the width of the narrowest."""
    pairs: list[Pair]
    splits: list[Split]
    winner: str | None
    """The variant whose every run beat every run of the others, given enough seeds."""
    chance_of_separation: float
    """That the ranges of two variants which are equally good do not overlap."""
    chance_of_a_winner: float
    """That one range is clear of all the others, if all variants are equally good."""


def conclude(
    task: str, metric: str, budget: int, size: int, full: list[Entry], narrowed: list[Entry]
) -> Comparison:
    """`full` has each variant at the budget, and `narrowed` any at the narrowest one's width."""
    sign, seeds = direction(metric), len(full[0].runs)

    def gain(entry: Entry, over: Entry) -> Gain:
        return Gain(sign * (entry.median - over.median), entry.overlaps(over))

    def pair(entry: Entry, over: Entry) -> Pair:
        return Pair(**vars(gain(entry, over)), name=entry.name, over=over.name)

    def split(narrow: Entry) -> Split:
        wide = next(entry for entry in full if entry.name == narrow.name)
        base = min(full, key=lambda entry: entry.width)
        whole, structure, width = pair(wide, base), gain(narrow, base), gain(wide, narrow)
        agree = whole.gain and structure.gain * width.gain >= 0
        share = structure.gain / whole.gain if agree else None
        return Split(**vars(whole), structure=structure, width=width, structure_share=share)

    best, *others = ranked = sorted(full, key=lambda entry: -sign * entry.median)
    is_clear = seeds >= FEWEST_SEEDS and not any(map(best.overlaps, others))
    return Comparison(
        task,
        metric,
        budget,
        size,
        seeds,
        equal_budget=full,
        equal_width=narrowed,
        pairs=[pair(*two) for two in combinations(ranked, 2)],
        splits=list(map(split, narrowed)),
        winner=best.name if is_clear else None,
        chance_of_separation=chance_of_clear_lead(2, seeds),
        chance_of_a_winner=chance_of_clear_lead(len(full), seeds),
    )


def chance_of_clear_lead(variants: int, seeds: int) -> float:
    """That the best `seeds` runs are all one variant's, when every order of the runs is alike."""
    return variants / math.comb(variants * seeds, seeds)
