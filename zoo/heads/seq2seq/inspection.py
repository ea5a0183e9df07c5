"""Looking inside an encoder/decoder: what it attends to."""

import math
from collections.abc import Iterable
from pathlib import Path

import keras
import numpy as np
from keras import ops

from zoo.data.pairs import read_sources
from zoo.heads.inspection import Example, Inspection, Passage, first
from zoo.heads.seq2seq.predictor import Translator
from zoo.options import PairOptions
from zoo.types import Floats, Named, Tensor


class TranslatorInspection(Inspection):
    """The decoder reads the target that the model writes, and the loss is that target's."""

    token_cost = 32

    def __init__(self, model: Translator) -> None:
        self._model, core = model, model.network.core
        self.stacks = {"encoder": core.encoder, "decoder": core.decoder}
        self.shapes = dict.fromkeys(("source", "targets"), keras.KerasTensor((None, None), "int32"))
        if core.attention == "none":
            self.legend, self.strongest = "the surprise at each token of the output, in bits", 4.0
            self.joined = True
        else:
            self.legend = "the mean attention to each token of the source"
            self.joined = model.tokenizer.config.kind == "char"

    def read_file(self, path: Path, options: PairOptions) -> Iterable[str]:
        return read_sources(path, options.encoding)

    def examples(self, texts: Iterable[str], most_tokens: int) -> list[Example]:
        model = self._model
        texts = list(first(texts, lambda text: model.encode([text])[0], most_tokens))
        return [
            Example({"source": ids, "targets": np.array(own.ids)}, own.source_tokens, own)
            for ids, own in zip(model.encode(texts), model.predict(texts), strict=True)
        ]

    def read(self, batch: Named) -> tuple[Tensor, Tensor]:
        losses = -self._model.network.log_probabilities(batch["source"], batch["targets"])
        return ops.sum(losses), losses / math.log(2)

    def passage(self, example: Example, values: Floats) -> Passage:
        answer, source = example.answer, example.tokens
        written = answer.tokens[:-1]
        if answer.attention is None:
            gap = "" if self._model.tokenizer.config.kind == "char" else " "
            return Passage(gap.join(source), written, values[: len(written)].tolist())
        rows = zip(written, answer.attention, strict=False)
        parts = [Passage(token, source, weights) for token, weights in rows]
        return Passage(answer.text, source, np.mean(answer.attention, axis=0).tolist(), parts=parts)
