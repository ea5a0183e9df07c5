"""A vector for any word, seen in training or not."""

from typing import Any

import keras
from keras import ops

from zoo.layers.characters import CharacterCNN
from zoo.text.lexicon import CASE, CASES, FEATURES, FIRST_CHARACTER, PRETRAINED
from zoo.types import Shape, Tensor

_PRETRAINED_GAIN, _CASE_GAIN = 0.5, 3.0
"""They bring these parts to about the size of the spelling's, and let case be learned quickly."""


@keras.saving.register_keras_serializable("zoo")
class WordFeatures(keras.layers.Layer):
    """[…, FEATURES] ids, as a `Lexicon` gives them, to […, size].

    It adds up vectors for a word's spelling, its case and its pretrained vector. Those stay as they
    are: if training moved the words that it saw, it would leave the others behind.

    Args:
        filters: of the `CharacterCNN`.
        pretrained_shape: of their table; its width is 0 if there are none.
        dropout: share of the filters' outputs, and of a pretrained vector, dropped in training.
    """

    def __init__(
        self,
        size: int,
        alphabet_size: int,
        filters: int,
        pretrained_shape: tuple[int, int],
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.size, self.pretrained_shape, self.dropout = size, tuple(pretrained_shape), dropout
        self.characters = CharacterCNN(alphabet_size, filters, dtype=self.dtype_policy)
        self.seeds = keras.random.SeedGenerator()

    def build(self, ids_shape: Shape) -> None:
        self.characters.build((None, FEATURES - FIRST_CHARACTER))
        width = self.characters.filters + self.pretrained_shape[1]
        self.kernel = self.add_weight((width, self.size), "glorot_uniform", name="kernel")
        # Lower case has no row, so a model that met no capitals ignores them.
        self.cases = self.add_weight((CASES - 1, self.size), "zeros", name="cases")
        if self.pretrained_shape[1]:
            self.pretrained = self.add_weight(
                self.pretrained_shape, "zeros", name="pretrained", trainable=False, autocast=False
            )

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        rows = ops.cast(ops.reshape(ids, (-1, FEATURES)), "int32")
        features = self.characters(rows[:, FIRST_CHARACTER:])
        if self.pretrained_shape[1]:
            given = _PRETRAINED_GAIN * ops.take(self.pretrained, rows[:, PRETRAINED], axis=0)
            features = ops.concatenate([features, ops.cast(given, self.compute_dtype)], axis=1)
        if training and self.dropout:
            features = keras.random.dropout(features, self.dropout, seed=self.seeds)
        cases = _CASE_GAIN * ops.one_hot(rows[:, CASE] - 1, CASES - 1, dtype=self.compute_dtype)
        kernel, table = (ops.cast(w, self.compute_dtype) for w in (self.kernel, self.cases))
        vectors = ops.matmul(features, kernel) + ops.matmul(cases, table)
        return ops.reshape(vectors, (*ops.shape(ids)[:-1], self.size))

    def compute_output_shape(self, ids_shape: Shape) -> Shape:
        return (*ids_shape[:-1], self.size)

    def get_config(self) -> dict[str, Any]:
        own = {
            "size": self.size,
            "pretrained_shape": self.pretrained_shape,
            "dropout": self.dropout,
        }
        spelling = {name: getattr(self.characters, name) for name in ("alphabet_size", "filters")}
        return {**super().get_config(), **own, **spelling}
