"""The tagger's layers."""

import keras
import numpy as np
from keras import ops

from zoo.heads.encoder import Encoder
from zoo.heads.tagging.head import Head
from zoo.layers import CRF, Pooling
from zoo.layers.tensors import each_step
from zoo.layers.words import WordFeatures
from zoo.text.lexicon import FEATURES, WORD, LexiconConfig
from zoo.text.vocabulary import SPECIAL_COUNT
from zoo.types import Named, Tensor


class Network:
    """A token's input is its word's learned vector, plus one made from the word's other features.

    `model` reads [batch, time, FEATURES] ids. The methods read a batch as `batching.word_batch`
    makes it, so that the features of each distinct word are worked out only once.
    """

    def __init__(self, encoder: Encoder, lexicon: LexiconConfig, head: Head, dtype: str) -> None:
        tagset = head.tagset
        self.embedding, self._stack = encoder.embedding, encoder.stack
        self.features = WordFeatures(
            self.embedding.size,
            len(lexicon.alphabet) + SPECIAL_COUNT,
            head.filters,
            (len(lexicon.pretrained) + SPECIAL_COUNT, head.vector_size),
            dropout=self._stack.dropout * 2 / 3,  # the stack drops some of the sum again
            name="features",
            dtype=dtype,
        )
        self._dropout = keras.layers.Dropout(self._stack.dropout, dtype=dtype)
        self._output = keras.layers.Dense(len(tagset.states), name="scores", dtype="float32")
        self._crf = (
            CRF(len(tagset.states), allowed=tagset.allowed(), trainable=head.crf, name="crf")
            if head.has_chain
            else None
        )
        self._state_tags = np.array([tag for tag, _ in tagset.states], np.int32)
        self._tag_count = len(tagset.tags)

        ids = keras.Input((None, FEATURES), dtype="int32", name="ids")
        words = ids[..., WORD]
        mask = self.embedding.compute_mask(words)
        vectors = keras.layers.Add(dtype=dtype)([self.embedding(words), self.features(ids)])
        outputs, _ = self._stack(vectors, mask=mask)
        scores = self._output(self._dropout(outputs))
        self.model = keras.Model(ids, self._crf(scores, mask=mask) if self._crf else scores)
        self.vector_model = keras.Model(ids, Pooling("mean", dtype=dtype)(outputs, mask=mask))

    def losses(self, batch: Named, states: Tensor, training: bool = True) -> Tensor:
        """[batch]: the negative log-likelihood of [batch, time] states."""
        scores, mask = self._scores(batch, training)
        if self._crf and self._crf.trainable:
            return -self._crf.log_likelihood(scores, states, mask)
        losses = ops.sparse_categorical_crossentropy(states, scores, from_logits=True)
        return ops.sum(ops.where(mask, losses, 0.0), axis=1)

    def decode(self, batch: Named) -> tuple[Tensor, Tensor]:
        """[batch, time] tag ids, and the [batch, time, tags] probabilities of all tags."""
        scores, mask = self._scores(batch, training=False, keys=batch["places"])
        if not self._crf:
            return ops.cast(ops.argmax(scores, axis=-1), "int32"), ops.softmax(scores)
        membership = np.eye(self._tag_count, dtype=np.float32)[self._state_tags]
        marginals = self._crf.marginals(scores, mask)
        probabilities = each_step(lambda rows: ops.matmul(rows, membership), marginals)
        path = self._crf.best_path(scores, mask)
        return ops.take(self._state_tags, path, axis=0), ops.minimum(probabilities, 1.0)

    def parts(self) -> dict[str, keras.layers.Layer]:
        """Like `Encoder.parts`, for the other layers."""
        crf = {"crf": self._crf} if self._crf else {}
        own = {"characters": self.features.characters, "features": self.features}
        return {**own, "output": self._output, **crf}

    def _scores(self, batch: Named, training: bool, keys: Tensor = None) -> tuple[Tensor, Tensor]:
        mask = self.embedding.compute_mask(batch["ids"])
        features = self.features(batch["features"], training=training)
        vectors = self.embedding(batch["ids"], training=training)
        vectors += ops.take(features, batch["places"], axis=0)
        outputs, _ = self._stack(vectors, mask=mask, training=training, keys=keys)
        return each_step(self._output, self._dropout(outputs, training=training)), mask
