"""How a language model is trained: truncated backpropagation along lanes that carry their state."""

import math
from collections.abc import Iterator

import keras
import numpy as np
from keras import ops

from zoo.heads.language_model.predictor import LanguageModel
from zoo.heads.language_model.scoring import stream_metrics
from zoo.heads.language_model.streams import Stream, lane_windows, token_counts
from zoo.heads.sampled_softmax import SampledSoftmax
from zoo.text.vocabulary import UNKNOWN
from zoo.types import Batch, Metrics, Tensor, Tree

_FRESH_SHARE = 0.02
"""The chance that a lane forgets its state at a step: the model must learn to start from none."""


class LanguageModelling:
    """The `Objective` of a language model. A batch has `lanes` rows for each direction."""

    def __init__(
        self,
        model: LanguageModel,
        train: Stream,
        valid: Stream,
        lanes: int,
        bptt: int,
        samples: int,
        epochs: int,
        carries: bool = True,
    ) -> None:
        self._predictor, self._network = model, model.network
        self._train, self._valid, self._bptt = train, valid, bptt
        self._fresh_share = _FRESH_SHARE if carries else 1
        self._lanes = min(lanes, math.ceil((len(train) - 1) / bptt))
        counts = token_counts(train, model.tokenizer.size)
        self._softmax, self._occurs_once = SampledSoftmax(counts, samples), counts == 1
        # The model starts out knowing how frequent each token is.
        counts[UNKNOWN] += np.count_nonzero(self._occurs_once) // 2
        for bias in self._network.readout.biases:
            bias.assign(np.log((counts + 0.1) / counts.sum()))

        self.model, self.default_epochs = model.keras_model, epochs
        self.embeddings = {"ids": self._network.embedding}
        self.lookups = dict.fromkeys(("targets", "candidates"), self._network.output_embedding)
        self.steps_per_epoch = math.ceil((len(train) - 1) / (self._lanes * bptt))
        rows = self._lanes * len(self._network.directions)
        self.shared: tuple[str, ...] = ("candidates",)
        self.is_divisible = not model.options.bidirectional
        self.initial_state: Batch = {"state": np.zeros((rows, self._network.state_size), "float32")}
        example = next(self.epoch(np.random.default_rng(0)))[0] | self.initial_state
        self.shapes = {
            name: keras.KerasTensor(a.shape, a.dtype.name) for name, a in example.items()
        }

    def epoch(self, random: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        offset = int(random.integers(len(self._train)))
        streams = (self._train, self._train[::-1])[: len(self._network.directions)]
        passes = (lane_windows(stream, self._lanes, self._bptt, offset) for stream in streams)
        for step, parts in enumerate(zip(*passes, strict=True)):
            windows = np.concatenate(parts)
            # Tokens that occur once stand in for those that new text will bring.
            windows[self._occurs_once[windows] & (random.random(windows.shape) < 0.5)] = UNKNOWN
            batch: Batch = {
                "ids": windows[:, :-1],
                "targets": windows[:, 1:],
                "goes_on": (random.random((len(windows), 1)) >= self._fresh_share) & (step > 0),
                **self._softmax.draw(windows[:, 1:], random),
            }
            yield batch, self._lanes * self._bptt

    def loss(self, batch: Tree) -> tuple[Tensor, dict[str, Tensor]]:
        network, towers = self._network, len(self._network.directions)
        by_lane = {
            "vectors": network.embedding(batch["ids"], training=True),
            "state": ops.where(batch["goes_on"], batch["state"], 0),
            **{name: batch[name] for name in ("targets", "targets_rows", "drawn")},
        }
        parts = {name: ops.split(values, towers) for name, values in by_lane.items()}
        losses, states = [], []
        for direction in network.directions:
            own = {name: values[direction] for name, values in parts.items()}
            mask, bias = ops.ones_like(own["drawn"]), network.readout.biases[direction]
            queries, state = network.read_vectors(
                direction, own.pop("vectors"), mask, own.pop("state"), training=True
            )
            losses.append(self._softmax.losses(queries, bias, batch | own))
            states.append(state)
        tokens = towers * self._lanes * self._bptt
        return ops.sum(ops.concatenate(losses)) / tokens, {"state": ops.concatenate(states)}

    def validate(self) -> Metrics:
        metrics = stream_metrics(self._predictor.scorers, self._valid, sampled=True)
        return {
            name: value for name, value in metrics.items() if name.endswith(("loss", "perplexity"))
        }

    def merit(self, metrics: Metrics) -> tuple[float, ...]:
        return (-metrics["loss"] - metrics.get("backward_loss", 0),)

    def finish(self) -> None:
        pass
