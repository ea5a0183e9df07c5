"""How an encoder/decoder is trained: teacher forcing, with label smoothing."""

import math
from collections.abc import Iterator

import keras
import numpy as np
from keras import ops

from zoo.data.batching import training_batches
from zoo.data.pairs import Pairs
from zoo.heads.sampled_softmax import SampledSoftmax
from zoo.heads.seq2seq.network import previous_of
from zoo.heads.seq2seq.predictor import Translator, pair_batch
from zoo.text.vocabulary import PAD, UNKNOWN
from zoo.types import Batch, Metrics, Named, Tensor, Tree

_VALIDATION_SOURCES = 2_000


class Translating:
    """The `Objective` of a `Translator`."""

    def __init__(
        self,
        model: Translator,
        train: Pairs,
        valid: Pairs,
        batch_size: int,
        samples: int,
        smoothing: float,
        epochs: int,
    ) -> None:
        self._predictor, self._network = model, model.network
        self._valid = valid.sample(_VALIDATION_SOURCES)
        self._sources = model.encode(train.sources)
        self._targets = model.encode_targets(train.targets)
        self._batch_size = min(batch_size, len(train))
        self._lengths = np.array([[*map(len, side)] for side in (self._sources, self._targets)])
        source_counts = np.bincount(np.concatenate(self._sources), minlength=model.tokenizer.size)
        self._occurs_once = source_counts == 1
        counts = np.bincount(np.concatenate(self._targets), minlength=model.target_tokenizer.size)
        self._softmax = SampledSoftmax(counts, samples, smoothing)
        # The model starts out knowing how frequent each token is.
        self._network.readout.biases[0].assign(np.log((counts + 0.1) / counts.sum()))

        self.model, self.default_epochs = model.keras_model, epochs
        target = self._network.embedding
        self.embeddings = {"source": self._network.source_embedding, "previous": target}
        self.lookups = dict.fromkeys(("targets", "candidates"), target)
        self.shared: tuple[str, ...] = ("candidates",)
        self.is_divisible = True  # the decoder has one direction
        self.initial_state: Batch = {}
        self.steps_per_epoch = math.ceil(len(train) / self._batch_size)
        example = next(self.epoch(np.random.default_rng(0)))[0]
        self.shapes = {
            name: keras.KerasTensor((len(a), None)[: a.ndim], a.dtype.name)
            for name, a in example.items()
        }

    def epoch(self, random: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        source, target = self._lengths
        # Every other source length takes its targets in reverse, so that neighbours are alike.
        order = 2 * target.max() * source + np.where(source % 2, target, -target)
        for indices in training_batches(order, self._batch_size, random):
            batch = pair_batch(self._sources, self._targets, indices, self._batch_size)
            # Tokens that occur once stand in for those that new sources will bring.
            targets, is_rare = batch["targets"], self._occurs_once[batch["source"]]
            batch["source"][is_rare] = np.where(
                random.random(is_rare.sum()) < 0.5, UNKNOWN, batch["source"][is_rare]
            )
            batch["previous"] = previous_of(targets, np)
            yield batch | self._softmax.draw(targets, random), int(self._lengths[:, indices].sum())

    def loss(self, batch: Tree) -> tuple[Tensor, Named]:
        core, readout, is_real = self._network.core, self._network.readout, batch["targets"] > PAD
        source, previous = (
            own(batch[name], training=True) for name, own in self.embeddings.items()
        )
        memories, state = core.encode(source, batch["source"] > PAD, training=True)
        outputs, *_ = core.decode(previous, is_real, memories, state, training=True)
        queries = readout.queries(0, outputs, training=True)
        losses = ops.where(is_real, self._softmax.losses(queries, readout.biases[0], batch), 0)
        # Not the batch's own count, or a token would weigh more in a batch of short sentences.
        return ops.sum(losses) / float(self._lengths[1].sum() / self.steps_per_epoch), {}

    def validate(self) -> Metrics:
        figures = self._predictor.measure(self._valid, beam=1, n_best=1, temperature=0)
        return {name: float(value) for name, value in figures.items()}

    def merit(self, metrics: Metrics) -> tuple[float, ...]:
        return metrics["chrf"], -metrics["loss"]

    def finish(self) -> None:
        pass
