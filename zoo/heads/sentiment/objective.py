"""How a classifier is trained: its batches, its loss, and what counts as better."""

import math
from collections.abc import Iterator

import keras
import numpy as np
from keras import ops

from zoo import runtime
from zoo.data.batching import pad, training_batches
from zoo.data.labelled import Labelled
from zoo.data.labels import label_ids
from zoo.heads.sentiment import probe
from zoo.heads.sentiment.metrics import classification_metrics
from zoo.heads.sentiment.predictor import Classifier
from zoo.heads.sentiment.rare_classes import bias_offsets
from zoo.layers import Embedding
from zoo.types import Batch, Floats, Metrics, Tensor, Tree

# By default a run makes about this many steps, within these limits on its epochs.
_ENOUGH_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 1_000, 2, 15
_ENOUGH_FOR_FINE_TUNING = 90
_PROBED_EXAMPLES = 4_000


class Classification:
    """The `Objective` of a classifier."""

    def __init__(
        self,
        classifier: Classifier,
        train: Labelled,
        valid: Labelled,
        batch_size: int,
        is_pretrained: bool = False,
    ) -> None:
        self._classifier, self._batch_size = classifier, min(batch_size, len(train))
        self.sequences, self.valid_sequences = (classifier.encode(d.texts) for d in (train, valid))
        self._targets, self._valid_targets = (
            label_ids(data.labels, classifier.labels) for data in (train, valid)
        )

        self.model = classifier.keras_model
        self.embeddings = {"ids": classifier.encoder.embedding}
        self.lookups: dict[str, Embedding] = {}
        self.shared: tuple[str, ...] = ()
        self.is_divisible = not classifier.options.bidirectional
        self.initial_state: Batch = {}
        # With a fixed number of rows, the loop's gradient does no shape arithmetic.
        self.shapes = {
            "ids": keras.KerasTensor((self._batch_size, *self.model.input.shape[1:]), "int32"),
            "targets": keras.KerasTensor((self._batch_size,), "int32"),
            "weights": keras.KerasTensor((self._batch_size,), "float32"),
        }
        self.steps_per_epoch = math.ceil(len(train) / self._batch_size)
        enough = round(
            (_ENOUGH_FOR_FINE_TUNING if is_pretrained else _ENOUGH_STEPS) / self.steps_per_epoch
        )
        self.default_epochs = min(max(enough, _FEWEST_EPOCHS), _MOST_EPOCHS)

    def fit_output(self) -> None:
        """Fits the output layer alone, to the encoder as it is."""
        model, chosen = self._classifier, np.random.default_rng(0).permutation(len(self._targets))
        chosen = chosen[:_PROBED_EXAMPLES]
        features = model.vectors([self.sequences[index] for index in chosen])
        found = probe.fit_output(
            features, self._targets[chosen], len(model.labels), model.head.topics
        )
        model.output.set_weights(found)

    def epoch(self, random: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        lengths, size = np.array([len(ids) for ids in self.sequences]), self._batch_size
        padded_size = runtime.backend().padded_size
        for indices in training_batches(lengths, size, random):
            rows = [self.sequences[index] for index in indices]
            batch: Batch = {
                "ids": pad(rows, size, padded_size(max(map(len, rows)))),
                "targets": np.resize(self._targets[indices], size),
                # The mean over real examples: rows that only fill the batch weigh nothing.
                "weights": (np.arange(size) < len(rows)).astype(np.float32) / len(rows),
            }
            yield batch, sum(map(len, rows))

    def loss(self, batch: Tree) -> tuple[Tensor, dict[str, Tensor]]:
        logits = self.model(batch["ids"], training=True)
        losses = ops.sparse_categorical_crossentropy(batch["targets"], logits, from_logits=True)
        return ops.sum(losses * batch["weights"]), {}

    def validate(self) -> Metrics:
        logits, offsets = self._valid_logits()
        return classification_metrics(logits + offsets, self._valid_targets)

    def merit(self, metrics: Metrics) -> tuple[float, ...]:
        return metrics["macro_f1"], -metrics["loss"]

    def finish(self) -> None:
        bias = self._classifier.output.bias
        bias.assign(bias.numpy() + self._valid_logits()[1])

    def _valid_logits(self) -> tuple[Floats, Floats]:
        """The validation logits, and the offsets that `finish` would make permanent."""
        logits = self._classifier.logits(self.valid_sequences)
        return logits, bias_offsets(logits, self._valid_targets, np.bincount(self._targets))
