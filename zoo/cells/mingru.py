"""The minimal gated recurrent unit."""

import keras
from keras import ops

from zoo.cells.contract import Blocks, Cell, Params, State, Step


@keras.saving.register_keras_serializable("zoo")
class MinGRUCell(Cell):
    """minGRU (Feng et al. 2024): h' = (1 − z)·h + z·(Wx + b), where z reads the input only."""

    blocks = ("update", "candidate")
    recurrent_blocks = ()

    def step(self, x: Blocks, h: Blocks, state: State, params: Params) -> Step:
        update = ops.sigmoid(x.update)
        output = state.output + update * (x.candidate - state.output)
        return Step(State(output), gates={"update": update}, keep=1 - update)
