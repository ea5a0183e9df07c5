"""The encoder that every head is built on."""

from typing import NamedTuple

import keras

from zoo.cells import registry
from zoo.layers import Embedding, Stacked
from zoo.options import EncoderOptions
from zoo.types import Join, Tensor


class Encoded(NamedTuple):
    """outputs: [batch, time, width]. mask: [batch, time]. state: the stack's final state.

    vectors: [batch, time, size], which the stack read.
    """

    outputs: Tensor
    mask: Tensor
    state: list[Tensor]
    vectors: Tensor


class Encoder:
    """An embedding under a recurrent stack, to be called on the inputs of a functional model.

    A `prefix` to its layers' names tells a second one apart.
    """

    def __init__(
        self, options: EncoderOptions, vocab_size: int, dtype: str, join: Join, prefix: str = ""
    ) -> None:
        self._prefix = prefix
        size = options.embedding_size or options.units
        self.embedding = Embedding(
            vocab_size,
            size,
            options.token_dropout,
            options.embedding_dropout,
            name=f"{prefix}embedding",
            dtype=dtype,
        )
        cell = registry.find(options.cell).load()
        self.stack = Stacked(
            cell(options.units, layer_norm=options.layer_norm, **options.cell_arguments()),
            options.layers,
            bidirectional=options.bidirectional,
            skip=options.skip,
            join=join,
            dropout=options.dropout,
            weight_drop=options.weight_drop,
            zoneout=options.zoneout,
            return_state=True,
            name=f"{prefix}encoder",
            dtype=dtype,
        )

    def __call__(self, ids: Tensor, only_answers: bool = False) -> Encoded:
        """ids: [batch, time] or [batch, time, n-grams], padded with zeros.

        `only_answers` is faster, but gives a repeated token's whole gradient to one of its steps.
        """
        keys = ids if only_answers and len(ids.shape) == 2 else None
        mask = self.embedding.compute_mask(ids)
        outputs, state = self.stack(vectors := self.embedding(ids), mask=mask, keys=keys)
        return Encoded(outputs, mask, state, vectors)

    def parts(self) -> dict[str, keras.layers.Layer]:
        """The layers that hold weights, under the names that the model folder gives them."""
        parts = {
            "embedding": self.embedding,
            **{f"cell_{index}": cell for index, cell in enumerate(self.stack.cells)},
            **{f"skip_{index}": skip for index, skip in enumerate(self.stack.skips)},
        }
        return {self._prefix + name: layer for name, layer in parts.items()}
