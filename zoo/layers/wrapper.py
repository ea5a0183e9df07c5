"""What Recurrent, Bidirectional and Stacked share: their call, state, masks and config."""

from collections.abc import Sequence
from typing import Any

import keras

from zoo.cells.contract import Cell
from zoo.layers.tensors import real_steps
from zoo.types import Shape, Tensor


class Wrapper(keras.layers.Layer):
    """A layer that runs copies of a cell over [batch, time, features].

    Padded steps give zeros and leave the state alone, wherever in a row they stand. The state is a
    flat list of [batch, units] tensors.

    Args:
        cell: the pattern for the cells; its own weights are not used.
        return_state: return `(outputs, final state)` rather than the outputs.
        dropout: share of input features dropped, the same ones at every step (locked dropout).
        weight_drop: share of recurrent weights dropped for a whole batch (Merity et al. 2018).
        zoneout: chance that a unit keeps its old value at a step (Krueger et al. 2017).
    """

    def __init__(
        self,
        cell: Cell,
        *,
        return_state: bool = False,
        dropout: float = 0.0,
        weight_drop: float = 0.0,
        zoneout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not isinstance(cell, Cell):
            raise TypeError(f"cell must be a zoo.cells.Cell, not {type(cell).__name__}")
        self.return_state = return_state
        self.dropout, self.weight_drop, self.zoneout = dropout, weight_drop, zoneout
        for name, rate in self._rates().items():
            if not 0 <= rate < 1:
                raise ValueError(f"{name} must be at least 0 and below 1, not {rate}")

    def _rates(self) -> dict[str, float]:
        return {"dropout": self.dropout, "weight_drop": self.weight_drop, "zoneout": self.zoneout}

    def _inherited(self) -> dict[str, Any]:
        """The arguments that a wrapper inside this one takes from it."""
        return {**self._rates(), "return_state": True, "dtype": self.dtype_policy}

    @property
    def cells(self) -> list[Cell]:
        """The cells that hold this layer's weights, in the order of the state."""
        raise NotImplementedError

    def output_width(self, input_width: int) -> int:
        """The number of features in each step's output."""
        raise NotImplementedError

    def run(
        self,
        sequences: Tensor,
        state: list[Tensor],
        mask: Tensor,
        training: bool,
        keys: Tensor = None,
    ) -> tuple[Tensor, list[Tensor]]:
        """`call` with every argument given, always returning the state."""
        raise NotImplementedError

    def get_initial_state(self, batch_size: int | Tensor) -> list[Tensor]:
        """The state that a call starts from when it is given none."""
        return [part for cell in self.cells for part in cell.get_initial_state(batch_size)]

    def call(
        self,
        sequences: Tensor,
        initial_state: Sequence[Tensor] | None = None,
        mask: Tensor | None = None,
        training: bool = False,
        sequences_mask: Tensor | None = None,
        keys: Tensor | None = None,
    ) -> Any:
        """mask: [batch, time], true at real steps.

        Keras delivers an implicit mask as `sequences_mask` when a state is passed too.
        keys: [batch, time] integers, such as token ids. They promise that steps with one key have
        one input, and padding a key of its own, so that inference can project each input once.
        """
        zeros = self.get_initial_state(keras.ops.shape(sequences)[0])
        state = zeros if initial_state is None else keras.tree.flatten(initial_state)
        if len(state) != len(zeros):
            raise ValueError(f"initial_state needs {len(zeros)} tensors, not {len(state)}")
        mask = real_steps(sequences, mask, sequences_mask)
        outputs, state = self.run(sequences, state, mask, bool(training), keys)
        return (outputs, state) if self.return_state else outputs

    def compute_output_shape(self, sequences_shape: Any) -> Any:
        batch, time, width = sequences_shape
        outputs: Shape = (batch, time, self.output_width(width))
        state = [(batch, size) for cell in self.cells for size in cell.state_size]
        return (outputs, state) if self.return_state else outputs

    def compute_mask(self, sequences: Tensor, mask: Tensor | None) -> Any:
        state = [None for cell in self.cells for _ in cell.state_size]
        return (mask, state) if self.return_state else mask

    def get_config(self) -> dict[str, Any]:
        cell = keras.saving.serialize_keras_object(self.cells[0])
        own = {"cell": cell, "return_state": self.return_state, **self._rates()}
        return {**super().get_config(), **own}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Wrapper":
        return cls(**{**config, "cell": keras.saving.deserialize_keras_object(config["cell"])})
