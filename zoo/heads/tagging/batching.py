"""Batches of sentences, in which each distinct word is described once."""

import keras
import numpy as np

from zoo import runtime
from zoo.data.batching import Indices
from zoo.text.lexicon import FEATURES, WORD, Words
from zoo.types import Batch


def word_shapes(rows: int | None) -> dict[str, keras.KerasTensor]:
    """The arrays of a batch: each token's word id, and its place among the rows of `features`."""
    shapes = {"ids": (rows, None), "places": (rows, None), "features": (None, FEATURES)}
    return {name: keras.KerasTensor(shape, "int32") for name, shape in shapes.items()}


def word_batch(words: Words, starts: Indices, lengths: Indices, rows: int) -> tuple[Batch, Indices]:
    """Some runs of `words.places` as a batch, and which token each slot holds; -1 for padding."""
    backend = runtime.backend()
    steps = np.arange(backend.padded_size(int(lengths.max())))
    tokens = np.full((rows, len(steps)), -1)
    tokens[: len(starts)] = np.where(steps < lengths[:, None], starts[:, None] + steps, -1)
    own = np.zeros_like(tokens)
    own[tokens >= 0] = words.places[tokens[tokens >= 0]]
    distinct, places = np.unique(own, return_inverse=True)
    if not backend.FREE_SHAPES:
        distinct = np.resize(distinct, own.size)
    batch = {
        "ids": words.features[own, WORD],
        "places": places.astype(np.int32),
        "features": words.features[distinct],
    }
    return batch, tokens
