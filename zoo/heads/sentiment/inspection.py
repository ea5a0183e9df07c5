"""Looking inside a classifier: which tokens its pooling draws on."""

from collections.abc import Iterable
from pathlib import Path

import keras
from keras import ops

from zoo.data.files import stream_lines
from zoo.data.labelled import read_labelled
from zoo.heads.inspection import Example, Inspection, Passage, first
from zoo.heads.sentiment.predictor import Classifier
from zoo.options import TableOptions
from zoo.types import Floats, Named, Tensor


class ClassifierInspection(Inspection):
    """The loss is that of the label which the model gives."""

    def __init__(self, model: Classifier) -> None:
        self._model, network, stack = model, model.keras_model, model.encoder.stack
        self._network = keras.Model(network.input, [network.output, stack.output[0]])
        self.stacks, self.shapes = {"encoder": stack}, {"ids": network.input}
        self.legend = f"each token's share of the {model.head.pooling} pooling"
        self.joined = model.tokenizer.config.kind == "char" or model.tokenizer.config.verbatim

    def read_file(self, path: Path, options: TableOptions) -> Iterable[str]:
        if path.is_dir():
            return read_labelled(path, options).texts
        return stream_lines(path, options.encoding)

    def examples(self, texts: Iterable[str], most_tokens: int) -> list[Example]:
        tokens = self._model.tokenizer.tokens
        texts = list(first(texts, tokens, most_tokens))
        rows = zip(texts, self._model.encode(texts), self._model.predict(texts), strict=True)
        return [Example({"ids": ids}, tokens(text), answer) for text, ids, answer in rows]

    def read(self, batch: Named) -> tuple[Tensor, Tensor]:
        logits, outputs = self._network(batch["ids"], training=False)
        mask = self._model.encoder.embedding.compute_mask(batch["ids"])
        chosen = ops.argmax(logits, axis=1)
        losses = ops.sparse_categorical_crossentropy(chosen, logits, from_logits=True)
        shares = self._model.pooling.shares(outputs, mask, self._model.options.bidirectional)
        return ops.sum(losses), shares

    def passage(self, example: Example, values: Floats) -> Passage:
        label, chances = example.answer.label, example.answer.probabilities
        caption = f"Label: {label} ({chances[label]:.1%})"
        return Passage(caption, example.tokens, values[: len(example.tokens)].tolist())
