"""Log-probabilities and perplexity under the full softmax, in bounded memory."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import keras
import numpy as np

from zoo import runtime
from zoo.data.batching import pad
from zoo.heads.language_model.network import BACKWARD, FORWARD, Network
from zoo.heads.language_model.streams import Stream, segments
from zoo.heads.parallel import side_by_side
from zoo.text.vocabulary import unknown_rate
from zoo.types import Floats, Metrics, Tensor, Tree

_ROWS, _MOST_TOKENS, _MOST_LOGITS = 64, 4096, 2**22
_LARGEST_EXPONENT = 700
_SAMPLES, _SAMPLE_LENGTH = 128, 256
"""Many short stretches, since passages differ widely in how hard they are."""


def tokens_at_a_time(vocab_size: int) -> int:
    """How many tokens' logits to hold at once: a power of two."""
    return min(max(2 ** int(math.log2(_MOST_LOGITS / vocab_size)), 4 * _ROWS), _MOST_TOKENS)


class Scorer:
    """Scores sequences of any length, a window at a time, with the state carried between them."""

    def __init__(self, network: Network, direction: int) -> None:
        self._network, self._direction, self._backend = network, direction, runtime.backend()
        shapes = {
            "ids": keras.KerasTensor((None, None), "int32"),
            "state": keras.KerasTensor((None, network.state_size), "float32"),
        }
        self._run = self._backend.traced(self._window, shapes, network.model.variables)

    def __call__(self, sequences: Sequence[Stream]) -> Iterator[tuple[int, Floats]]:
        """Each sequence's index, with the log-probability of each of its ids but the first."""
        order = np.argsort([-len(ids) for ids in sequences], kind="stable")
        threads = self._backend.side_by_side()
        rows = min(math.ceil(len(order) / threads) or 1, _ROWS)
        batches = [order[start : start + rows].tolist() for start in range(0, len(order), rows)]
        results = side_by_side(lambda batch: self._batch([sequences[i] for i in batch]), batches)
        yield from zip(chain(*batches), chain.from_iterable(results), strict=True)

    def _batch(self, sequences: list[Stream]) -> list[Floats]:
        """The longest comes first, so the rows that have ended are the last, and are dropped."""
        padded_size, start = self._backend.padded_size, 0
        budget = tokens_at_a_time(self._network.embedding.vocab_size)
        scores = [np.empty(len(ids) - 1, np.float32) for ids in sequences]
        state = np.zeros((padded_size(len(sequences)), self._network.state_size), np.float32)
        while unfinished := [ids for ids in sequences if len(ids) - 1 > start]:
            rows = padded_size(len(unfinished))
            width = min(budget // rows, padded_size(len(scores[0]) - start))
            ids = pad([ids[start : start + width + 1] for ids in unfinished], rows, width + 1)
            found, state = map(np.asarray, self._run({"ids": ids, "state": state[:rows]}))
            for own, row in zip(scores, found, strict=False):
                own[start : start + width] = row[: max(len(own) - start, 0)]
            start += width
        return scores

    def _window(self, batch: Tree) -> tuple[Tensor, Tensor]:
        inputs, targets = batch["ids"][:, :-1], batch["ids"][:, 1:]
        queries, state = self._network.read(self._direction, inputs, batch["state"])
        return self._network.readout.log_probabilities(self._direction, queries, targets), state


def stream_metrics(scorers: Sequence[Scorer], stream: Stream, sampled: bool = False) -> Metrics:
    """The figures of each direction, over all of a stream or a sample of it."""
    mean_loss = partial(_mean_loss, sampled=sampled)
    loss = mean_loss(scorers[FORWARD], stream)
    metrics = {"loss": loss, "perplexity": _perplexity(loss), "bits_per_token": loss / math.log(2)}
    if len(scorers) > BACKWARD:
        loss = mean_loss(scorers[BACKWARD], stream[::-1])
        metrics |= {"backward_loss": loss, "backward_perplexity": _perplexity(loss)}
    return metrics | {"unknown_rate": unknown_rate([stream[1:]])}


def _mean_loss(scorer: Scorer, stream: Stream, sampled: bool) -> float:
    parts = segments(stream)
    if sampled and len(stream) > _SAMPLES * _SAMPLE_LENGTH:
        parts = segments(stream, _SAMPLE_LENGTH)
        parts = [parts[index * len(parts) // _SAMPLES] for index in range(_SAMPLES)]
    sequences, counts = zip(*parts, strict=True)
    totals = (scores[-counts[index] :].sum(dtype=np.float64) for index, scores in scorer(sequences))
    return -math.fsum(totals) / sum(counts)


def _perplexity(loss: float) -> float:
    return math.exp(min(loss, _LARGEST_EXPONENT))
