"""Statistics of gates, gathered a batch at a time in constant memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zoo.types import Floats

BINS = 24
_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float64)
"""Every half-precision number, by its bits."""
_CONSTANT = 1e-12
"""A variance below this is rounding."""
_MOST_KEPT = 1 - 1e-7
"""Single precision cannot tell more from everything."""


@dataclass(frozen=True)
class Gate:
    """The distribution of a gate over all units and real tokens."""

    mean: float
    p5: float
    p50: float
    p95: float
    histogram: list[float]
    """Shares of the values in equal bins over `range`."""
    range: tuple[float, float]


@dataclass(frozen=True)
class ByUnit:
    """One figure for each unit that has it, sorted."""

    minimum: float
    median: float
    maximum: float
    sorted: list[float]

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> "ByUnit":
        ordered = np.sort(values).tolist()
        return cls(ordered[0], float(np.median(ordered)), ordered[-1], ordered)


@dataclass(frozen=True)
class Coupling:
    """An LSTM's input gate i against 1 − f. A gate that never moves has no correlation."""

    correlation: float | None
    unit_correlations: ByUnit | None
    units_above_half: int
    mean_sum: float
    """Of i + f, which is 1 where the gates are coupled."""
    largest_gap: float
    """In any bin, between `density` and the product of its marginals."""
    density: list[list[float]]
    """Shares of the values, by the bin of i and then by that of 1 − f."""


class GateTally:
    """Counts each half-precision value, which puts a percentile within 0.0003 of the exact one."""

    def __init__(self) -> None:
        self._counts, self._sum = np.zeros(len(_HALVES), np.int64), 0.0

    def add(self, values: Floats) -> None:
        """values: [tokens, units]."""
        bits = values.astype(np.float16).view(np.uint16)
        self._counts += np.bincount(bits.ravel(), minlength=len(_HALVES))
        self._sum += float(values.sum(dtype=np.float64))

    def result(self) -> Gate:
        seen = (self._counts > 0) & np.isfinite(_HALVES)
        values, counts = _HALVES[seen], self._counts[seen]
        low, middle, high = np.quantile(
            values, (0.05, 0.5, 0.95), weights=counts, method="inverted_cdf"
        ).tolist()
        span = min(float(values.min()), 0.0), max(float(values.max()), 1.0)
        shares = np.histogram(values, BINS, span, weights=counts)[0] / counts.sum()
        return Gate(self._sum / int(counts.sum()), low, middle, high, shares.tolist(), span)


class CouplingTally:
    """The moments and the joint histogram of i and 1 − f."""

    def __init__(self, units: int) -> None:
        self._sums, self._tokens = np.zeros((5, units)), 0
        self._counts = np.zeros(BINS * BINS, np.int64)

    def add(self, input_gate: Floats, forget_gate: Floats) -> None:
        """Both are [tokens, units]."""
        a, b = input_gate.astype(np.float64), 1 - forget_gate.astype(np.float64)
        self._sums += [own.sum(axis=0) for own in (a, b, a * a, b * b, a * b)]
        self._tokens += len(a)
        row, column = (np.clip(own * BINS, 0, BINS - 1).astype(np.intp) for own in (a, b))
        self._counts += np.bincount((row * BINS + column).ravel(), minlength=BINS * BINS)

    def result(self) -> Coupling:
        moments = self._sums / self._tokens
        overall, each = _correlations(moments.mean(axis=1, keepdims=True)), _correlations(moments)
        density = self._counts.reshape(BINS, BINS) / self._counts.sum()
        independent = np.outer(density.sum(axis=1), density.sum(axis=0))
        return Coupling(
            correlation=float(overall[0]) if overall.size else None,
            unit_correlations=ByUnit.of(each) if each.size else None,
            units_above_half=int(np.count_nonzero(each > 0.5)),
            mean_sum=float(np.mean(moments[0] + 1 - moments[1])),
            largest_gap=float(np.abs(density - independent).max()),
            density=density.tolist(),
        )


def half_lives(mean_keep: NDArray[np.float64]) -> ByUnit:
    """The tokens after which each unit has half of its state left, if it keeps its mean share."""
    with np.errstate(divide="ignore"):
        return ByUnit.of(np.log(0.5) / np.log(np.clip(mean_keep, 0, _MOST_KEPT)))


def _correlations(moments: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the [5, n] means of a, b, a², b² and ab, for the columns in which both vary."""
    a, b, aa, bb, ab = moments
    variances = np.array([aa - a * a, bb - b * b])
    varies = variances.min(axis=0) > _CONSTANT
    return np.clip((ab - a * b)[varies] / np.sqrt(variances.prod(axis=0)[varies]), -1, 1)
