"""How a tagger is trained: its batches, its loss, and what counts as better."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from keras import ops

from zoo.data.batching import training_batches
from zoo.data.tagged import Tagged
from zoo.heads.tagging.batching import word_batch, word_shapes
from zoo.heads.tagging.predictor import Tagger
from zoo.heads.tagging.rows import Rows
from zoo.layers import Embedding
from zoo.text.lexicon import WORD
from zoo.text.vocabulary import PAD, UNKNOWN
from zoo.types import Batch, Metrics, Named, Tensor, Tree, overall

# By default a run reads about this many tokens, within these limits.
_TOKENS_PER_RUN, _MOST_EPOCHS, _FEWEST_STEPS = 3_600_000, 40, 300
_VALIDATION_TOKENS = 60_000


class Tagging:
    """The `Objective` of a tagger."""

    def __init__(
        self, tagger: Tagger, train: Tagged, valid: Tagged, batch_size: int, max_length: int
    ) -> None:
        self._tagger, self._network, tagset = tagger, tagger.network, tagger.head.tagset
        self._words, self._states = tagger.lexicon(train.tokens), tagset.state_ids(train.tags)
        self._rows = Rows(train.tokens, self._states, tagset.allowed(), max_length)
        self._batch_size = min(batch_size, self._rows.count)
        counts = np.bincount(self._words.features[self._words.places, WORD])
        # Rare words are the ones most like unseen words, so they stand in for them most often.
        self._hiding = 1 / (2 * counts + 1)
        self._hiding[PAD] = 0
        every = math.ceil(sum(map(len, valid.tokens)) / _VALIDATION_TOKENS)
        self._valid = replace(valid, examples=valid.examples[::every])

        self.model = tagger.keras_model
        self.embeddings = {"ids": self._network.embedding}
        self.lookups: dict[str, Embedding] = {}
        self.shared: tuple[str, ...] = ("features",)
        self.is_divisible = not tagger.options.bidirectional
        self.initial_state: Batch = {}
        self.shapes = word_shapes(self._batch_size)
        self.shapes["states"] = self.shapes["ids"]
        self.steps_per_epoch = math.ceil(self._rows.count / self._batch_size)
        epochs = min(round(_TOKENS_PER_RUN / len(self._states)), _MOST_EPOCHS)
        self.default_epochs = max(epochs, math.ceil(_FEWEST_STEPS / self.steps_per_epoch))

    def epoch(self, random: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        starts, lengths = self._rows.draw(random)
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
