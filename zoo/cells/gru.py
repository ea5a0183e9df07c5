"""The gated recurrent unit."""

from typing import Any

import keras
from keras import ops

from zoo.cells.contract import Blocks, Cell, Params, State, Step


@keras.saving.register_keras_serializable("zoo")
class GRUCell(Cell):
    """Gated recurrent unit (Cho et al. 2014), with the reset gate applied after the product.

    n = tanh(Wx + b + r·(Uh + b')), h' = z·h + (1 − z)·n. Without `reset_gate`, r = 1 and b' = 0.
    The weights have the layout of `keras.layers.GRU`.
    """

    def __init__(self, units: int, reset_gate: bool = True, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.reset_gate = self.recurrent_bias = reset_gate
        self.blocks = ("update", "reset", "candidate") if reset_gate else ("update", "candidate")

    def step(self, x: Blocks, h: Blocks, state: State, params: Params) -> Step:
        update = ops.sigmoid(x.update + h.update)
        gates, recalled = {"update": update}, h.candidate
        if self.reset_gate:
            gates["reset"] = ops.sigmoid(x.reset + h.reset)
            recalled = gates["reset"] * recalled
        candidate = ops.tanh(x.candidate + recalled)
        output = candidate + update * (state.output - candidate)
        return Step(State(output), gates, keep=update)
