"""How a tagger is trained: its batches, its loss, and what counts as better."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from keras import ops
from numpy.typing import NDArray

from zoo.data.batching import Indices, training_batches
from zoo.data.tagged import Tagged
from zoo.heads.tagging.batching import word_batch, word_shapes
from zoo.heads.tagging.predictor import Tagger
from zoo.layers import Embedding
from zoo.text.lexicon import WORD
from zoo.text.vocabulary import PAD, UNKNOWN
from zoo.types import Batch, Metrics, Named, Tensor, Tree, overall

# By default a run reads about this many tokens, within these limits.
_TOKENS_PER_RUN, _MOST_EPOCHS, _FEWEST_STEPS = 3_600_000, 40, 300
_VALIDATION_TOKENS = 60_000
# Users will send paragraphs, so each epoch some sentences with a full stop run on into the next.
_JOINED_SHARE, _FULL_STOPS = 0.15, tuple(".!?。！？।؟")


class Tagging:
    """The `Objective` of a tagger."""

    def __init__(
        self, tagger: Tagger, train: Tagged, valid: Tagged, batch_size: int, max_length: int
    ) -> None:
        self._tagger, self._network, tagset = tagger, tagger.network, tagger.head.tagset
        self._words, self._states = tagger.lexicon(train.tokens), tagset.state_ids(train.tags)
        allowed, states = tagset.allowed(), self._states
        self._cuts = _cuts(self._words.lengths, allowed[-1, states], max_length)
        rows, inner = len(self._cuts) - 1, self._cuts[1:-1]
        stops = np.cumsum(self._words.lengths)[
            [row[-1].endswith(_FULL_STOPS) for row in train.tokens]
        ]
        may_join = np.isin(inner, stops) & allowed[states[inner - 1], states[inner]]
        self._joinable = 1 + np.flatnonzero(may_join)
        self._joins = int(len(self._joinable) * _JOINED_SHARE)
        self._batch_size = min(batch_size, rows)
        counts = np.bincount(self._words.features[self._words.places, WORD])
        # Rare words are the ones most like unseen words, so they stand in for them most often.
        self._hiding = 1 / (2 * counts + 1)
        self._hiding[PAD] = 0
        every = math.ceil(sum(map(len, valid.tokens)) / _VALIDATION_TOKENS)
        self._valid = replace(valid, examples=valid.examples[::every])

        self.model = tagger.keras_model
        self.embeddings = {"ids": self._network.embedding}
        self.lookups: dict[str, Embedding] = {}
        self.initial_state: Batch = {}
        self.shapes = word_shapes(self._batch_size)
        self.shapes["states"] = self.shapes["ids"]
        self.steps_per_epoch = math.ceil((rows - self._joins) / self._batch_size)
        epochs = min(round(_TOKENS_PER_RUN / len(self._states)), _MOST_EPOCHS)
        self.default_epochs = max(epochs, math.ceil(_FEWEST_STEPS / self.steps_per_epoch))

    def epoch(self, random: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        cuts = np.delete(self._cuts, random.choice(self._joinable, self._joins, replace=False))
        starts, lengths = cuts[:-1], np.diff(cuts)
        for rows in training_batches(lengths, self._batch_size, random):
            batch, tokens = word_batch(self._words, starts[rows], lengths[rows], self._batch_size)
            is_hidden = random.random(tokens.shape) < self._hiding[batch["ids"]]
            batch["ids"][is_hidden] = UNKNOWN
            yield batch | {"states": self._states[tokens]}, int(lengths[rows].sum())

    def loss(self, batch: Tree) -> tuple[Tensor, Named]:
        # Not the batch's own count, or a token would weigh more in a batch of short sentences.
        mean_tokens = len(self._states) / self.steps_per_epoch
        return ops.sum(self._network.losses(batch, batch["states"])) / mean_tokens, {}

    def validate(self) -> Metrics:
        return overall(self._tagger.measure(self._valid))

    def merit(self, metrics: Metrics) -> tuple[float, ...]:
        return metrics.get("f1", metrics["accuracy"]), -metrics["loss"]

    def finish(self) -> None:
        pass


def _cuts(lengths: Indices, opens: NDArray[np.bool_], max_length: int) -> Indices:
    """Where each row starts, and the last ends.

    A long sentence makes several rows. Each cut moves on to a token that `opens` a row legally.
    """
    ends, places = np.cumsum(lengths), np.append(np.flatnonzero(opens), len(opens))
    inner = [
        cut
        for end, length in zip(ends, lengths, strict=True)
        if length > max_length
        for cut in np.linspace(end - length, end, math.ceil(length / max_length) + 1)
    ]
    return np.unique([0, *ends, *places[np.searchsorted(places, inner)]])
