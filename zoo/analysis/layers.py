"""The figures of one layer in one direction."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from zoo.analysis.gates import ByUnit, Coupling, CouplingTally, Gate, GateTally, half_lives
from zoo.analysis.probe import Trace, stage_name
from zoo.cells.contract import Cell
from zoo.layers import Recurrent

HORIZON = 100
"""The most steps that a gradient is followed back."""
_LARGEST_EXPONENT = 600


@dataclass(frozen=True)
class LayerReport:
    """Everything is over real tokens only."""

    stack: str
    level: int
    """From 1, at the bottom."""
    direction: str
    units: int
    tokens: int
    gates: dict[str, Gate]
    coupling: Coupling | None
    """For a cell with an input and a forget gate."""
    half_life: ByUnit | None
    """For a cell that says what it keeps."""
    gradient_by_distance: list[float]
    """The norm that a gradient of norm 1 on a text's last output has at the state 0, 1, … steps
    back: the median over the texts that are long enough."""
    texts_by_distance: list[int]
    gradient_norm: float
    """Of the loss's gradient at a token's output: the root mean square over tokens."""
    spectral_radius: dict[str, float]
    """Of each square block of the recurrent matrices."""

    @property
    def name(self) -> str:
        """Such as "encoder 2 backward"."""
        return f"{self.stack} {self.level} {self.direction}"


class LayerTally:
    """Gathers a layer's traces."""

    def __init__(self, layer: Recurrent, stack: str, level: int) -> None:
        self.layer, self._stack, self._level = layer, stack, level
        self._gates: dict[str, GateTally] = defaultdict(GateTally)
        self._coupling = CouplingTally(layer.cell.units)
        self._tokens, self._slopes = 0, 0.0
        self._kept: np.ndarray | None = None
        self._reach: list[list[float]] = [[] for _ in range(HORIZON + 1)]

    def add(self, trace: Trace) -> None:
        """One batch, as NumPy arrays."""
        real = trace.real
        gates = {name: values[real] for name, values in trace.gates.items()}
        for name, values in gates.items():
            self._gates[name].add(values)
        if {"input", "forget"} <= gates.keys():
            self._coupling.add(gates["input"], gates["forget"])
        for keep in trace.keep:
            total = keep[real].sum(axis=0, dtype=np.float64)
            self._kept = total if self._kept is None else self._kept + total
        self._tokens += int(real.sum())
        self._slopes += float(trace.slopes[real].sum(dtype=np.float64))
        for levels, is_real in zip(trace.reach.T, real.T, strict=True):
            from_last = levels[is_real][:: 1 if self.layer.reverse else -1].tolist()
            for own, level in zip(self._reach, from_last, strict=False):
                own.append(level)

    def result(self) -> LayerReport:
        has_coupling = {"input", "forget"} <= self._gates.keys()
        norms = [np.exp(np.minimum(own, _LARGEST_EXPONENT)) for own in self._reach if own]
        return LayerReport(
            self._stack,
            self._level,
            "backward" if self.layer.reverse else "forward",
            self.layer.cell.units,
            self._tokens,
            gates={name: tally.result() for name, tally in sorted(self._gates.items())},
            coupling=self._coupling.result() if has_coupling else None,
            half_life=None if self._kept is None else half_lives(self._kept / self._tokens),
            gradient_by_distance=[float(np.median(own)) for own in norms],
            texts_by_distance=list(map(len, norms)),
            gradient_norm=(self._slopes / self._tokens) ** 0.5,
            spectral_radius=spectral_radii(self.layer.cell),
        )


def spectral_radii(cell: Cell) -> dict[str, float]:
    """The largest magnitude of an eigenvalue, for each block of each recurrent product."""
    radii, stages = {}, cell.stages()
    for number, stage in enumerate(stages if cell.recurrent_blocks else (), 1):
        blocks = np.split(np.asarray(stage.kernel, np.float64), len(cell.recurrent_blocks), axis=1)
        for name, block in zip(cell.recurrent_blocks, blocks, strict=True):
            radii[stage_name(name, number, stages)] = float(np.abs(np.linalg.eigvals(block)).max())
    return radii
