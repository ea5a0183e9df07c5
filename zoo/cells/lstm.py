"""Long short-term memory."""

from typing import Any, NamedTuple

import keras
from keras import ops

from zoo.cells.contract import Blocks, Cell, Params, Step, normalize
from zoo.types import Tensor


class LSTMState(NamedTuple):
    """h and c, each [batch, units]."""

    output: Tensor
    memory: Tensor


@keras.saving.register_keras_serializable("zoo")
class LSTMCell(Cell):
    """LSTM (Hochreiter and Schmidhuber 1997): c' = f·c + i·g, h' = o·tanh(c').

    With `coupled`, i = 1 − f. With `layer_norm`, c' is also normalised on its way into the tanh.
    The weights have the layout of `keras.layers.LSTM`.
    """

    state_type = LSTMState
    additive = True

    def __init__(
        self, units: int, coupled: bool = False, forget_bias: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(units, **kwargs)
        self.coupled = coupled
        self.forget_bias = forget_bias
        self.blocks = (*(() if coupled else ("input",)), "forget", "candidate", "output")

    def initial_bias(self) -> dict[str, float]:
        return {"forget": self.forget_bias}

    def pointwise(self) -> dict[str, float]:
        return {"memory_gain": 1.0, "memory_bias": 0.0} if self.layer_norm else {}

    def step(self, x: Blocks, h: Blocks, state: LSTMState, params: Params) -> Step:
        forget = ops.sigmoid(x.forget + h.forget)
        write = 1 - forget if self.coupled else ops.sigmoid(x.input + h.input)
        read = ops.sigmoid(x.output + h.output)
        shown = memory = forget * state.memory + write * ops.tanh(x.candidate + h.candidate)
        if self.layer_norm:
            shown = normalize(memory, params.memory_gain) + params.memory_bias
        gates = {"input": write, "forget": forget, "output": read}
        return Step(LSTMState(read * ops.tanh(shown), memory), gates, keep=forget)
