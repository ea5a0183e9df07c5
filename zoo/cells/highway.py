"""The recurrent highway cell."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from zoo.cells.contract import Blocks, Cell, Params, State, Step, StepFunction


@keras.saving.register_keras_serializable("zoo")
class HighwayCell(Cell):
    """Recurrent Highway Network (Zilly et al. 2017): `depth` gated layers inside a time step.

    Each layer gives h' = t·tanh(Wx + Uh + b) + (1 − t)·h, and only the first has the Wx.
    """

    blocks = ("transform", "candidate")
    additive = True

    def __init__(self, units: int, depth: int = 2, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        if depth < 1:
            raise ValueError(f"depth must be at least 1, not {depth}")
        self.depth = depth

    @property
    def steps(self) -> Sequence[StepFunction]:
        return (self.step,) * self.depth

    def initial_bias(self) -> dict[str, float]:
        # The layers start out carrying, so that the input outlives a deep time step.
        return {"transform": -1.0}

    def step(self, x: Blocks, h: Blocks, state: State, params: Params) -> Step:
        transform = ops.sigmoid(x.transform + h.transform)
        output = state.output + transform * (ops.tanh(x.candidate + h.candidate) - state.output)
        return Step(State(output), gates={"transform": transform}, keep=1 - transform)
