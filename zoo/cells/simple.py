"""The plain recurrent cell."""

import keras
from keras import ops

from zoo.cells.contract import Blocks, Cell, Params, State, Step


@keras.saving.register_keras_serializable("zoo")
class SimpleCell(Cell):
    """Elman's cell (1990): h' = tanh(Wx + Uh + b)."""

    blocks = ("candidate",)
    additive = True

    def step(self, x: Blocks, h: Blocks, state: State, params: Params) -> Step:
        return Step(State(ops.tanh(x.candidate + h.candidate)))
