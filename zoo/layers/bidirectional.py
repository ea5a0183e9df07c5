"""One cell in both directions."""

from typing import Any, Literal

import keras
from keras import ops

from zoo.cells.contract import Cell
from zoo.layers.recurrent import Recurrent
from zoo.layers.wrapper import Wrapper
from zoo.types import Shape, Tensor, one_of

Merge = Literal["concat", "sum", "mean"]


def merged(merge: Merge, forward: Tensor, backward: Tensor) -> Tensor:
    """The outputs of the two directions as one tensor."""
    if merge == "concat":
        return ops.concatenate([forward, backward], axis=-1)
    return forward + backward if merge == "sum" else (forward + backward) / 2


def merged_width(merge: Merge, width: int) -> int:
    """The width of `merged`, given that of one direction."""
    return 2 * width if merge == "concat" else width


@keras.saving.register_keras_serializable("zoo")
class Bidirectional(Wrapper):
    """Runs one copy of a cell forwards and another backwards, and merges their outputs.

    The state is the forward cell's followed by the backward cell's. `Wrapper` describes the other
    arguments.
    """

    def __init__(self, cell: Cell, *, merge: Merge = "concat", **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self.merge = one_of("merge", merge, Merge)
        self.forward_layer = Recurrent(cell, name="forward", **self._inherited())
        self.backward_layer = Recurrent(cell, reverse=True, name="backward", **self._inherited())

    @property
    def cells(self) -> list[Cell]:
        return [self.forward_layer.cell, self.backward_layer.cell]

    def output_width(self, input_width: int) -> int:
        return merged_width(self.merge, self.forward_layer.output_width(input_width))

    def build(self, sequences_shape: Shape) -> None:
        self.forward_layer.build(sequences_shape)
        self.backward_layer.build(sequences_shape)

    def run(
        self,
        sequences: Tensor,
        state: list[Tensor],
        mask: Tensor,
        training: bool,
        keys: Tensor = None,
    ) -> tuple[Tensor, list[Tensor]]:
        # The two loops share nothing, so the backend is free to give each its own core.
        half = len(state) // 2
        forward, last = self.forward_layer.run(sequences, state[:half], mask, training, keys)
        backward, first = self.backward_layer.run(sequences, state[half:], mask, training, keys)
        return merged(self.merge, forward, backward), last + first

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "merge": self.merge}
