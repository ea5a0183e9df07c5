"""Several layers of one cell."""

from collections.abc import Callable, Iterator
from typing import Any

import keras
from keras import ops

from zoo.cells.contract import Cell
from zoo.layers.bidirectional import Bidirectional, Merge, merged, merged_width
from zoo.layers.recurrent import Recurrent
from zoo.layers.skip import Skip
from zoo.layers.wrapper import Wrapper
from zoo.types import Join, Shape, SkipKind, Tensor, one_of

AfterLayer = Callable[[int, Tensor], Tensor]
"""Changes the outputs of the layer at some level, but not their shape."""


@keras.saving.register_keras_serializable("zoo")
class Stacked(Wrapper):
    """`layers` copies of a cell, each reading the outputs of the one below.

    The state lists the layers from the bottom up, forward before backward within each.

    Args:
        skip: how each layer's input is carried past it: none, residual, highway or dense.
        merge: how the two directions are combined: concat, sum or mean.
        join: "each" merges the directions after every layer. "top" keeps two towers apart until
            the end, so that neither sees the other's side of the text.

    `Wrapper` describes the other arguments; every layer draws its own dropout masks.
    """

    def __init__(
        self,
        cell: Cell,
        layers: int = 1,
        *,
        bidirectional: bool = False,
        skip: SkipKind = "none",
        merge: Merge = "concat",
        join: Join = "each",
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, **kwargs)
        if layers < 1:
            raise ValueError(f"layers must be at least 1, not {layers}")
        self.bidirectional, self.skip = bidirectional, skip
        self.merge, self.join = one_of("merge", merge, Merge), one_of("join", join, Join)
        self.towers = 2 if bidirectional and join == "top" else 1
        # Both lists go level by level, with one entry for each tower.
        self.recurrences = [
            self._recurrence(cell, tower, f"layer_{level}_{tower}")
            for level in range(layers)
            for tower in range(self.towers)
        ]
        self.skips = [
            Skip(skip, name=f"{layer.name}_skip", dtype=self.dtype_policy)
            for layer in self.recurrences
        ]

    def _recurrence(self, cell: Cell, tower: int, name: str) -> Wrapper:
        if self.bidirectional and self.join == "each":
            return Bidirectional(cell, merge=self.merge, name=name, **self._inherited())
        return Recurrent(cell, reverse=tower == 1, name=name, **self._inherited())

    def directions(self) -> Iterator[tuple[int, Recurrent]]:
        """Each layer in each direction, with its level from 1, in the order of the state."""
        for index, layer in enumerate(self.recurrences):
            is_both = isinstance(layer, Bidirectional)
            for own in (layer.forward_layer, layer.backward_layer) if is_both else (layer,):
                yield index // self.towers + 1, own

    def widths(self, input_width: int) -> list[int]:
        """The width of each entry's input, followed by that of each tower's output."""
        widths = [input_width] * self.towers
        for layer, skip in zip(self.recurrences, self.skips, strict=True):
            width = widths[-self.towers]
            widths.append(skip.output_width(width, layer.output_width(width)))
        return widths

    @property
    def cells(self) -> list[Cell]:
        return [cell for layer in self.recurrences for cell in layer.cells]

    def output_width(self, input_width: int) -> int:
        width = self.widths(input_width)[-1]
        return merged_width(self.merge, width) if self.towers == 2 else width

    def build(self, sequences_shape: Any) -> None:
        widths = self.widths(sequences_shape[-1])
        for layer, skip, width in zip(self.recurrences, self.skips, widths, strict=False):
            shape: Shape = (*sequences_shape[:-1], width)
            layer.build(shape)
            skip.build((width, layer.output_width(width)))

    def run(
        self,
        sequences: Tensor,
        state: list[Tensor],
        mask: Tensor,
        training: bool,
        keys: Tensor = None,
    ) -> tuple[Tensor, list[Tensor]]:
        size = len(state) // len(self.recurrences)
        states, tops = [state[start : start + size] for start in range(0, len(state), size)], []
        for tower in range(self.towers):
            own = slice(tower, None, self.towers)
            top, states[own] = self.run_tower(
                tower, sequences, states[own], mask, training, keys=keys
            )
            tops.append(top)
        return merged(self.merge, *tops) if self.towers == 2 else tops[0], keras.tree.flatten(
            states
        )

    def run_tower(
        self,
        tower: int,
        sequences: Tensor,
        states: list[list[Tensor]],
        mask: Tensor,
        training: bool,
        after: AfterLayer | None = None,
        keys: Tensor = None,
    ) -> tuple[Tensor, list[list[Tensor]]]:
        """One tower's outputs and final states, which are a list for each of its layers."""
        own, final = slice(tower, None, self.towers), []
        levels = zip(self.recurrences[own], self.skips[own], states, strict=True)
        for level, (layer, skip, state) in enumerate(levels):
            outputs, state = layer.run(sequences, state, mask, training, None if level else keys)
            sequences = skip.combine(sequences, outputs, mask)
            sequences = after(level, sequences) if after else sequences
            final.append(state)
        return sequences, final

    @property
    def packed_size(self) -> int:
        """The width of one tower's whole state."""
        return sum(sum(cell.state_size) for cell in self.cells) // self.towers

    def run_packed(
        self,
        tower: int,
        sequences: Tensor,
        state: Tensor,
        mask: Tensor,
        training: bool,
        after: AfterLayer | None = None,
    ) -> tuple[Tensor, Tensor]:
        """`run_tower` with one float32 [batch, packed_size] state, as text is written with."""
        layers = self.recurrences[tower :: self.towers]
        parts = self.packed_size // len(layers) // self.cells[0].units
        by_layer = ops.split(ops.cast(state, self.compute_dtype), len(layers), axis=1)
        states = [ops.split(own, parts, axis=1) for own in by_layer]
        outputs, states = self.run_tower(tower, sequences, states, mask, training, after)
        return outputs, ops.cast(ops.concatenate(keras.tree.flatten(states), axis=1), "float32")

    def final_outputs(self, state: list[Tensor]) -> list[Tensor]:
        """From a final state: what the top cell of each direction gave at its last real step."""
        outputs = state[:: len(self.cells[0].state_size)]
        return outputs[-2:] if self.bidirectional else outputs[-1:]

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "layers": len(self.recurrences) // self.towers,
            "bidirectional": self.bidirectional,
            "skip": self.skip,
            "merge": self.merge,
            "join": self.join,
        }
