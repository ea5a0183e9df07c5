"""A cell with a skip connection through time."""

import keras
from keras import ops

from zoo.cells.contract import Blocks, Cell, Params, State, Step


@keras.saving.register_keras_serializable("zoo")
class ResidualCell(Cell):
    """h' = h + σ(a)·(tanh(Wx + Uh + b) − h), with the rate `a` learned for each unit.

    The state stays within [-1, 1] for ever, where that of h + tanh(…) grows without bound.
    """

    blocks = ("candidate",)
    additive = True

    def pointwise(self) -> dict[str, float]:
        return {"rate": 0.0}

    def step(self, x: Blocks, h: Blocks, state: State, params: Params) -> Step:
        rate = ops.sigmoid(params.rate)
        output = state.output + rate * (ops.tanh(x.candidate + h.candidate) - state.output)
        return Step(State(output), keep=1 - rate)
