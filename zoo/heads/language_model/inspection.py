"""Looking inside a language model: how surprised it is by each token."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from keras import ops

from zoo.data.batching import TOKENS_PER_BATCH
from zoo.data.corpus import read_corpus
from zoo.heads.inspection import Example, Inspection, Passage, first
from zoo.heads.language_model.network import FORWARD
from zoo.heads.language_model.predictor import LanguageModel
from zoo.heads.language_model.scoring import tokens_at_a_time
from zoo.options import TextTableOptions
from zoo.text.vocabulary import END, PAD
from zoo.types import Floats, Named, Tensor

_WINDOW = 256


class LanguageModelInspection(Inspection):
    """A text is read in windows, each from a fresh state. The loss is that of its own tokens."""

    legend, strongest, joined = "the surprise at each token, in bits", 12.0, True

    def __init__(self, model: LanguageModel) -> None:
        self._model, self.stacks = model, {"encoder": model.encoder.stack}
        self.shapes = {"ids": model.keras_model.input}
        self.token_cost = TOKENS_PER_BATCH // tokens_at_a_time(model.tokenizer.size)

    def read_file(self, path: Path, options: TextTableOptions) -> Iterable[str]:
        return read_corpus(path, options).texts

    def examples(self, texts: Iterable[str], most_tokens: int) -> list[Example]:
        windows = (window for text in texts for window in self._windows(text))
        return list(first(windows, lambda window: window.tokens, most_tokens))

    def read(self, batch: Named) -> tuple[Tensor, Tensor]:
        network, ids = self._model.network, batch["ids"]
        mask = ids[:, 1:] > PAD
        state = ops.zeros((ops.shape(ids)[0], network.state_size))
        sides = ids[:, :-1] * ops.cast(mask, "int32"), ids[:, 1:]
        losses = []
        for direction in network.directions:
            given, wanted = sides if direction == FORWARD else map(_turned, sides[::-1])
            queries, _ = network.read(direction, given, state)
            scores = network.readout.log_probabilities(direction, queries, wanted)
            losses.append(ops.where(given > PAD, -scores, 0.0))
        return sum(map(ops.sum, losses)), losses[FORWARD] / math.log(2)

    def passage(self, example: Example, values: Floats) -> Passage:
        bits = values[: len(example.tokens)]
        return Passage(
            f"{bits.mean():.2f} bits a {self._model.unit}", example.tokens, bits.tolist()
        )

    def _windows(self, text: str) -> Iterator[Example]:
        tokenizer, before = self._model.tokenizer, END
        tokens, ids = tokenizer.all_tokens(text), tokenizer.all_ids(text)
        while own := list(islice(tokens, _WINDOW)):
            window = np.array([before, *islice(ids, _WINDOW)], np.int32)
            before = window[-1]
            yield Example({"ids": window}, own)


def _turned(ids: Tensor) -> Tensor:
    return ops.flip(ids, axis=1)
