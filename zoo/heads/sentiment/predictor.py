"""The classifier: its network, its answers and its export."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from zoo.console import Tell, silent
from zoo.data.labelled import Labelled, Source, read_labelled
from zoo.data.labels import is_known, label_ids
from zoo.data.tables import Table
from zoo.data.text_column import TextColumn, text_or_tabbed_table
from zoo.heads.inspection import Inspection
from zoo.heads.predictor import Predictor, batched
from zoo.heads.sentiment.metrics import classification_metrics, log_softmax
from zoo.layers import Pooling
from zoo.options import EncoderOptions, TableOptions
from zoo.text.tokenizer import Tokenizer
from zoo.types import Floats, Ids, Join, Metrics, Named, PoolingKind, Tensor

_TOKENISED_BATCHES = 32
"""An export tokenises a million characters at a time: words repeat, and lengths can be matched."""


@dataclass(frozen=True)
class Head:
    """The classes in the order of the logits, and how a text's steps become one vector."""

    labels: list[str]
    pooling: PoolingKind
    join: Join = "each"
    topics: int = 0
    """The last columns of the token vectors, whose mean goes straight to the output."""


@dataclass(frozen=True)
class Sentiment:
    """The most probable label of a text, and the probability of each."""

    label: str
    probabilities: dict[str, float]

    def __str__(self) -> str:
        return self.label

    def cells(self) -> list[object]:
        """See `Predictor.answer_columns`."""
        return [self.label, *self.probabilities.values()]


class Classifier(Predictor):
    """Gives a text one label. Its `keras_model` gives [batch, classes] logits."""

    task = "sentiment"
    head_type = Head
    input_options = file_options = TableOptions

    def __init__(
        self, tokenizer: Tokenizer, options: EncoderOptions, head: Head, dtype: str = "float32"
    ) -> None:
        super().__init__(tokenizer, options, head, dtype, head.join)
        self.labels, self.encoder.embedding.fixed_columns = head.labels, head.topics
        self.answer_columns = ["prediction", *(f"probability_{label}" for label in head.labels)]
        self.pooling = Pooling(head.pooling, name="pooling", dtype=dtype)
        self.output = keras.layers.Dense(len(head.labels), name="logits", dtype="float32")
        ids = keras.Input((None, *tokenizer.step_shape), dtype="int32", name="ids")
        dropped = keras.layers.Dropout(options.dropout, dtype=dtype)(self._vectors(ids, False))
        self.keras_model = keras.Model(ids, self.output(dropped), name=self.task)
        self.vector_model = keras.Model(ids, self._vectors(ids, only_answers=True))
        self._answers = keras.Model(ids, self.output(self.vector_model.output))

    @cached_property
    def logits(self) -> Callable[[Sequence[Ids]], Floats]:
        """Encoded texts to [texts, classes] logits."""
        return batched(self._answers)

    def predict(self, texts: Iterable[str]) -> list[Sentiment]:
        logits = self.logits(self.encode(texts))
        return [
            Sentiment(self.labels[best], dict(zip(self.labels, row, strict=True)))
            for best, row in zip(
                logits.argmax(1), np.exp(log_softmax(logits)).tolist(), strict=True
            )
        ]

    def evaluate(
        self, source: Source, options: TableOptions | None = None, tell: Tell = silent
    ) -> tuple[int, Metrics]:
        examples = read_labelled(source, options or TableOptions(), self.labels)
        cut = self.count_cut(examples.texts)
        tell(f"test    {examples.describe(self.labels)}" + f"; {cut:,} are cut" * bool(cut))
        return len(examples), self.measure(examples)

    def measure(self, examples: Labelled) -> Metrics:
        """Loss, accuracy and macro-F1."""
        logits = self.logits(self.encode(examples.texts))
        return classification_metrics(logits, label_ids(examples.labels, self.labels))

    def input_table(self, path: Path, options: TableOptions) -> Table | None:
        column = TextColumn(options.text_column, is_label=partial(is_known, self.labels))
        return text_or_tabbed_table(path, column, options)

    def signatures(self, tokenizer: Any) -> dict[str, Any]:
        import tensorflow as tf

        from zoo.heads.requests import in_order, signature

        def classify(request: Named) -> Named:
            values, starts, lengths = tokenizer.read(request["text"])

            def answer(rows: Named) -> Named:
                ids = tokenizer.batch(values, rows["start"], rows["length"])
                return {"logits": self._answers(ids, training=False)}

            rows = {"start": starts, "length": lengths}
            logits = in_order(answer, rows, tf.cast(lengths, tf.int32))["logits"]
            labels = tf.constant(self.labels)
            return {
                "label": tf.gather(labels, tf.argmax(logits, axis=1)),
                "probabilities": tf.nn.softmax(logits),
                "labels": tf.tile(labels[None], [tf.shape(logits)[0], 1]),
            }

        def in_parts(request: Named) -> Named:
            characters = tf.minimum(tf.strings.length(request["text"]), tokenizer.max_characters)
            return in_order(classify, request, characters, scale=_TOKENISED_BATCHES)

        return {"serving_default": signature(in_parts, text="string")}

    def inspection(self) -> Inspection:
        from zoo.heads.sentiment.inspection import ClassifierInspection

        return ClassifierInspection(self)

    def head_parts(self) -> dict[str, keras.layers.Layer]:
        return {"pooling": self.pooling, "output": self.output}

    def _vectors(self, ids: Tensor, only_answers: bool) -> Tensor:
        outputs, mask, state, vectors = self.encoder(ids, only_answers)
        last = keras.ops.concatenate(self.encoder.stack.final_outputs(state), axis=-1)
        pooled = self.pooling(outputs, mask=mask, last=last)
        if not self.head.topics:
            return pooled
        mean = Pooling("mean", name="topics", dtype=self.pooling.dtype_policy)
        return keras.ops.concatenate(
            [pooled, mean(vectors[..., -self.head.topics :], mask=mask)], 1
        )
