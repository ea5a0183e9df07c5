"""A vector for a word from its spelling."""

from functools import reduce
from typing import Any

import keras
from keras import ops

from zoo.types import Shape, Tensor


@keras.saving.register_keras_serializable("zoo")
class CharacterCNN(keras.layers.Layer):
    """[…, width] character ids to […, filters]: each filter's best match anywhere in the word.

    The width is fixed. Id 0 fills it, and stands on both sides of a word, so that filters can tell
    a prefix and a suffix from the middle.

    Args:
        alphabet_size: the number of ids.
        size: the width of a character's vector.
        window: how many characters in a row a filter sees.
    """

    def __init__(
        self, alphabet_size: int, filters: int, size: int = 16, window: int = 4, **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.alphabet_size, self.filters = alphabet_size, filters
        self.size, self.window = size, window

    def build(self, ids_shape: Shape) -> None:
        start = keras.initializers.RandomNormal(stddev=0.3)
        self.table = self.add_weight((self.alphabet_size, self.size), start, name="table")
        shape = (self.window * self.size, self.filters)
        self.kernel = self.add_weight(shape, "glorot_uniform", name="kernel")

    def call(self, ids: Tensor) -> Tensor:
        *leading, width = ops.shape(ids)
        places = ops.pad(ops.transpose(ops.reshape(ids, (-1, width))), [[1, 1], [0, 0]])
        table, kernel = (ops.cast(w, self.compute_dtype) for w in (self.table, self.kernel))
        vectors = ops.unstack(ops.take(table, ops.cast(places, "int32"), axis=0))
        # One product for each place: they fit the cache, and can run on separate cores.
        first, *others = (
            ops.matmul(ops.concatenate(vectors[start : start + self.window], axis=1), kernel)
            for start in range(len(vectors) - self.window + 1)
        )
        return ops.reshape(reduce(ops.maximum, others, first), (*leading, self.filters))

    def compute_output_shape(self, ids_shape: Shape) -> Shape:
        return (*ids_shape[:-1], self.filters)

    def get_config(self) -> dict[str, Any]:
        names = ("alphabet_size", "filters", "size", "window")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
