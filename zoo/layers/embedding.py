"""Token ids to vectors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
from keras import ops

from zoo.text.vocabulary import PAD, UNKNOWN
from zoo.types import Shape, Tensor


@keras.saving.register_keras_serializable("zoo")
class Embedding(keras.layers.Layer):
    """[batch, time] ids to [batch, time, size] vectors, masked where the id is 0.

    Given [batch, time, n] ids, it adds up the vectors of each step, and the first id sets the mask.

    Args:
        token_dropout: share of ids read as the unknown token (id 1) in training, which also teaches
            that token's vector.
        dropout: share of the table's rows that are zero for a whole training batch (Gal and
            Ghahramani 2016).
    """

    def __init__(
        self,
        vocab_size: int,
        size: int,
        token_dropout: float = 0.0,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        # Ids given as floats must not be rounded to half precision.
        super().__init__(**{**kwargs, "autocast": False})
        self.vocab_size, self.size = vocab_size, size
        self.token_dropout, self.dropout = token_dropout, dropout
        self.fixed_columns = 0
        """How many of the last ones our own training leaves as they are."""
        self._supplied: Tensor | None = None
        if token_dropout or dropout:
            self.seeds = keras.random.SeedGenerator()

    def build(self, ids_shape: Shape) -> None:
        # Small, so that a rare token says little until training has given it something to say.
        self.table = self.add_weight(
            name="table",
            shape=(self.vocab_size, self.size),
            initializer=keras.initializers.RandomNormal(stddev=0.02),
        )

    def rescale(self, deviation: float) -> None:
        """Gives the table this standard deviation."""
        table = self.table.numpy()
        self.table.assign(table * (deviation / table.std()))

    def rows_for(self, ids: Tensor, training: bool) -> Tensor:
        """[batch, time, n]: the rows of the table that add up to each step's vector."""
        ids = ops.cast(ids if len(ids.shape) == 3 else ids[..., None], "int32")
        if training and self.token_dropout:
            draws = keras.random.uniform(ops.shape(ids), dtype="float32", seed=self.seeds)
            ids = ops.where(draws < self.token_dropout, UNKNOWN, ids)
        return ids

    @contextmanager
    def supplying(self, vectors: Tensor) -> Iterator[None]:
        """Makes the layer give these vectors: a training step looks them up itself."""
        self._supplied = vectors
        try:
            yield
        finally:
            self._supplied = None

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        vectors = self._supplied
        if vectors is None:
            vectors = summed_rows(self.table, self.rows_for(ids, training))
        if training and self.dropout:
            kept = keras.random.dropout(
                ops.ones((self.vocab_size, 1)), self.dropout, seed=self.seeds
            )
            vectors *= summed_rows(kept, self.rows_for(ids, training=False)[..., :1])
        return ops.cast(vectors, self.compute_dtype)

    def compute_output_shape(self, ids_shape: Shape) -> Shape:
        return (*ids_shape[:2], self.size)

    def compute_mask(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        return ops.not_equal(ids[..., 0] if len(ids.shape) == 3 else ids, PAD)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "vocab_size": self.vocab_size,
            "size": self.size,
            "token_dropout": self.token_dropout,
            "dropout": self.dropout,
        }


def summed_rows(table: Tensor, rows: Tensor) -> Tensor:
    """[rows, size] and […, n] indices to […, size]."""
    first, *others = (ops.take(table, indices, axis=0) for indices in ops.unstack(rows, axis=-1))
    return sum(others, first)
