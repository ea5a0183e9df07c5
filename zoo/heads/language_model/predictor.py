"""The language model: writing, scoring, and the likeliest next tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from numpy.typing import NDArray

from zoo.console import Tell, silent
from zoo.data.batching import inference_batches
from zoo.data.columns import USUAL_NAMES
from zoo.data.corpus import TextSource, as_texts, read_corpus
from zoo.data.tables import Table
from zoo.data.text_column import TextColumn, text_table
from zoo.heads.inspection import Inspection
from zoo.heads.language_model.network import FORWARD, Network
from zoo.heads.language_model.scoring import Scorer, stream_metrics
from zoo.heads.language_model.streams import Stream, to_stream
from zoo.heads.language_model.writing import PythonWriter, Writer
from zoo.heads.predictor import Predictor
from zoo.heads.sampling import seeds_for
from zoo.options import EncoderOptions, SamplingOptions, TextTableOptions
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import END, SPECIAL_COUNT
from zoo.types import Batch, EndKind, Ids, Metrics

_UNITS = {"char": "character", "word": "word", "subword": "subword", "space": "word"}


@dataclass(frozen=True)
class Head:
    """The output layer's form, where training had end tokens, and the defaults for writing."""

    tied: bool
    output_norm: bool
    end_token: EndKind
    sampling: SamplingOptions
    topics: int = 0
    """The last columns of the token vectors that are those of `topics.topic_vectors`."""


@dataclass(frozen=True)
class Continuation:
    """The text that follows a prompt, and whether it reached the end token before the limit."""

    text: str
    finished: bool

    def __str__(self) -> str:
        return self.text

    def cells(self) -> list[object]:
        """See `Predictor.answer_columns`."""
        return [self.text]


class NextToken(NamedTuple):
    """A token as it would be added to the prefix, and its probability."""

    text: str
    probability: float


class LanguageModel(Predictor):
    """Continues and scores text.

    Its `keras_model` gives [batch, time, vocabulary] logits for the token after each id; a
    bidirectional one gives a second such output, for the token before.
    """

    task = "language_model"
    head_type = Head
    predict_options = SamplingOptions
    input_options = file_options = TextTableOptions
    answer_columns = ("continuation",)

    def __init__(
        self, tokenizer: Tokenizer, options: EncoderOptions, head: Head, dtype: str = "float32"
    ) -> None:
        super().__init__(tokenizer, options, head, dtype, join="top")
        self.encoder.embedding.fixed_columns = head.topics
        self.unit = _UNITS[tokenizer.config.kind]
        self.network = Network(self.encoder, head.tied, head.output_norm, dtype)
        self.keras_model, self.vector_model = self.network.model, self.network.vector_model
        self.writer = Writer(self.network, tokenizer, stops=head.end_token != "none")

    @cached_property
    def scorers(self) -> list[Scorer]:
        """One for each direction."""
        return [Scorer(self.network, direction) for direction in self.network.directions]

    def predict(self, texts: Iterable[str], **options: Any) -> list[Continuation]:
        """Continues each prompt. `options` override the stored `SamplingOptions`.

        A prompt that is repeated takes the next seed each time, and so gets another sample.
        """
        prompts, sampling = as_texts(texts), replace(self.head.sampling, **options)
        seeds = seeds_for(prompts, sampling.seed)
        pieces: list[list[str]] = [[] for _ in prompts]
        finished = [False] * len(prompts)
        for indices, cursor in self._cursors(prompts, seeds):
            for row, piece, is_last in self._python.write(cursor, len(indices), sampling):
                pieces[indices[row]].append(piece)
                finished[indices[row]] = is_last
        return list(map(Continuation, map("".join, pieces), finished))

    def stream(self, text: str, **options: Any) -> Iterator[str]:
        """The text that `predict` gives, token by token as it is written."""
        sampling = replace(self.head.sampling, **options)
        [(_, cursor)] = self._cursors(as_texts([text]), [sampling.seed])
        return (piece for _, piece, _ in self._python.write(cursor, 1, sampling))

    def next_tokens(self, prefix: str, count: int = 10) -> list[NextToken]:
        """The likeliest tokens after a prefix, best first. An end token's text is empty."""
        [(_, cursor)] = self._cursors(as_texts([prefix]), [0])
        logits = self._python.logits(cursor)[0].astype(np.float64)
        probabilities = np.exp(logits - np.logaddexp.reduce(logits))
        best = SPECIAL_COUNT + np.argsort(-logits[SPECIAL_COUNT:], kind="stable")[: max(count, 0)]
        spellings = self.writer.spellings[len(logits) * int(cursor["spaced"][0]) :]
        return [NextToken(spellings[id_], float(probabilities[id_])) for id_ in best]

    def score(self, texts: Iterable[str]) -> NDArray[np.float64]:
        """[texts]: the natural log of the probability of each text, its end token included."""
        streams = [to_stream(self.tokenizer, [text]) for text in as_texts(texts)]
        totals = np.empty(len(streams))
        for index, scores in self.scorers[FORWARD](streams):
            totals[index] = scores.sum(dtype=np.float64)
        return totals

    def evaluate(
        self, source: TextSource, options: TextTableOptions | None = None, tell: Tell = silent
    ) -> tuple[int, Metrics]:
        corpus = read_corpus(source, options or TextTableOptions())
        stream = to_stream(self.tokenizer, corpus.texts)
        tell(f"test    {len(stream) - 1:,} tokens: {corpus.origin}")
        return len(stream) - 1, self.measure(stream)

    def measure(self, stream: Stream) -> Metrics:
        """The figures on every token of a stream, under the full softmax."""
        return stream_metrics(self.scorers, stream)

    def encode(self, texts: Iterable[str]) -> list[Ids]:
        """`END`, which begins every text, and then its ids."""
        return [np.insert(ids, 0, END) for ids in super().encode(texts)]

    def input_table(self, path: Path, options: TextTableOptions) -> Table | None:
        column = TextColumn(options.text_column, ("prompt", *USUAL_NAMES["text"]))
        return text_table(path, column, options)

    def signatures(self, tokenizer: Any) -> dict[str, Any]:
        from zoo.heads.language_model.signatures import Signatures

        return Signatures(self.network, self.writer, tokenizer, self.head.sampling).by_name()

    def inspection(self) -> Inspection:
        from zoo.heads.language_model.inspection import LanguageModelInspection

        return LanguageModelInspection(self)

    def head_parts(self) -> dict[str, keras.layers.Layer]:
        return self.network.parts()

    @cached_property
    def _python(self) -> PythonWriter:
        return PythonWriter(self.writer, self.keras_model.variables)

    def _cursors(
        self, prompts: Sequence[str], seeds: Sequence[int]
    ) -> Iterator[tuple[list[int], Batch]]:
        """Batches of prompts: their indices, and the cursor after them."""
        sequences = list(map(self._prompt_ids, prompts))
        for batch in inference_batches(list(map(len, sequences))):
            indices = batch.tolist()
            rows = ((sequences[i], prompts[i][-1:] in " \n", seeds[i]) for i in indices)
            yield indices, self._python.start(*zip(*rows, strict=True))

    def _prompt_ids(self, prompt: str) -> Ids:
        """`END`, and the prompt's last tokens."""
        config, prompt = self.tokenizer.config, prompt[-self.tokenizer.max_characters :]
        # A last space belongs to the word that is still to come.
        ids = self.tokenizer.all_ids(prompt if config.kind == "char" else prompt.rstrip(" "))
        return np.array([END, *list(ids)[-config.max_length :]], np.int32)
