"""The tagger: raw text or ready tokens in, tags and spans out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import keras
import numpy as np

from zoo import runtime
from zoo.console import Output, Tell, silent
from zoo.data import schemes
from zoo.data.batching import Indices, inference_batches
from zoo.data.labels import UNSEEN
from zoo.data.restoration import read_restoration, restored
from zoo.data.tables import Table
from zoo.data.tagged import Tagged, TaggedSource, read_tagged
from zoo.errors import InputError
from zoo.heads.inspection import Inspection
from zoo.heads.parallel import side_by_side
from zoo.heads.predictor import Answer, Predictor
from zoo.heads.tagging import annotation
from zoo.heads.tagging.batching import word_batch, word_shapes
from zoo.heads.tagging.head import Head
from zoo.heads.tagging.metrics import tagging_metrics
from zoo.heads.tagging.network import Network
from zoo.heads.tagging.results import RestoredText, Span, TaggedText
from zoo.options import EncoderOptions, TaggedOptions, TaggerInputOptions
from zoo.text.lexicon import WORD, Lexicon, Words
from zoo.text.splitting import Splitter, offsets
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import UNKNOWN
from zoo.types import Batch, Floats, Ids, Metrics, Tree

Text = str | Sequence[str]
"""Raw text, or its tokens."""


class Tagger(Predictor):
    """Gives each token a tag.

    Its `keras_model` takes `encode`'s ids, and gives [batch, time, states] whose argmax is each
    token's place in `head.tagset.states`.
    """

    task = "tagging"
    head_type = Head
    input_options, file_options = TaggerInputOptions, TaggedOptions
    answer_columns = ("prediction", "predicted_tags", "predicted_spans")
    unit, loss_unit = "sentence", "token"

    def __init__(
        self, tokenizer: Tokenizer, options: EncoderOptions, head: Head, dtype: str = "float32"
    ) -> None:
        super().__init__(tokenizer, options, head, dtype, head.join)
        config = tokenizer.config
        if config.lexicon is None:
            raise ValueError("a tagger's tokenizer needs a lexicon")
        self.tags, self.scheme = head.tagset.tags, head.tagset.scheme
        self.split = Splitter(config.lexicon.splitting, config.characters, tokenizer.normalize)
        self.lexicon = Lexicon(config.lexicon, tokenizer.ids, tokenizer.normalize)
        self.network = Network(self.encoder, config.lexicon, head, dtype)
        self.keras_model, self.vector_model = self.network.model, self.network.vector_model

    def predict(self, texts: Iterable[Text]) -> list[TaggedText]:
        """Each text is a string, which is split into tokens, or a list of ready tokens."""
        given, sentences = self._sentences(texts)
        words = self.lexicon(sentences)
        ids, confidences = self._decode(words)
        tags = _by_sentence(self._names(ids), words)
        rows = zip(given, sentences, tags, _by_sentence(confidences.tolist(), words), strict=True)
        return [self._result(*row) for row in rows]

    def evaluate(
        self, source: TaggedSource, options: TaggedOptions | None = None, tell: Tell = silent
    ) -> tuple[int, Metrics]:
        read = read_restoration if self.head.restores else read_tagged
        data = read(source, options or TaggedOptions(), self.tags)
        tell(f"test    {len(data):,} sentences: {data.origin}")
        return len(data), self.measure(data)

    def measure(self, data: Tagged) -> Metrics:
        """`tagging_metrics`, and the loss: the mean of -log of the right tag's probability."""
        words, targets = self.lexicon(data.tokens), self.head.tagset.tag_ids(data.tags)
        ids, probabilities = self._decode(words, targets)
        losses = -np.log(np.maximum(probabilities[targets != UNSEEN], 1e-30), dtype=np.float64)
        guesses = _by_sentence(self._names(ids), words)
        is_known = words.features[words.places, WORD] != UNKNOWN
        metrics = tagging_metrics(self.head.tagset, guesses, data.tags, is_known)
        return {"loss": float(losses.sum()) / max(len(losses), 1), **metrics}

    def encode(self, texts: Iterable[Text]) -> list[Ids]:
        """[tokens, FEATURES] ids for each text."""
        words = self.lexicon(self._sentences(texts)[1])
        return _by_sentence(words.features[words.places], words)

    def input_table(self, path: Path, options: TaggerInputOptions) -> Table | None:
        return annotation.input_table(self, path, options)

    def from_cell(self, cell: str, options: TaggerInputOptions) -> Text:
        return annotation.from_cell(cell, options)

    def texts_in(self, lines: Iterator[str], name: str, options: Any) -> Iterator[Text]:
        return annotation.read_input(self, lines, name, options)

    def respond(
        self, lines: Iterator[str], name: str, options: Any, answer: Answer, output: Output
    ) -> None:
        annotation.respond(self, lines, name, output, options)

    def graph_tokenizer(self) -> Any:
        from zoo.text.graph_words import GraphWords

        return GraphWords(self.tokenizer)

    def signatures(self, tokenizer: Any) -> dict[str, Any]:
        from zoo.heads.tagging.signatures import Signatures

        return Signatures(self.network, tokenizer, self.tags).by_name()

    def inspection(self) -> Inspection:
        from zoo.heads.tagging.inspection import TaggerInspection

        return TaggerInspection(self)

    def head_parts(self) -> dict[str, keras.layers.Layer]:
        return self.network.parts()

    def _sentences(self, texts: Iterable[Text]) -> tuple[list[Text], list[list[str]]]:
        """The texts as given, and the tokens of each."""
        given: list[Text] = [texts] if isinstance(texts, str) else list(texts)
        return given, [self._tokens(number, text) for number, text in enumerate(given)]

    def _tokens(self, number: int, text: Text) -> list[str]:
        most, longest = self.tokenizer.config.max_length, self.tokenizer.max_characters
        if isinstance(text, str):
            tokens = self.split(text) if len(text) <= longest else None
        elif isinstance(text, Iterable) and all(isinstance(token, str) for token in text):
            tokens = list(text)
        else:
            raise TypeError(f"text {number} is neither a str nor a list of them")
        if tokens is None or len(tokens) > most:
            raise InputError(
                f"a text has over {most:,} tokens or {longest:,} characters; divide it into parts"
            )
        return tokens

    def _decode(self, words: Words, targets: Ids | None = None) -> tuple[Ids, Floats]:
        """[tokens] tag ids, and the probability of each, or else of each of the `targets`."""
        ids, chances = np.empty_like(words.places), np.empty_like(words.places, np.float32)
        starts = np.cumsum(words.lengths) - words.lengths
        run = self._run

        def one_batch(rows: Indices) -> None:
            size = runtime.backend().padded_size(len(rows))
            batch, tokens = word_batch(words, starts[rows], words.lengths[rows], size)
            best, probabilities = map(np.asarray, run(batch))
            row, step = np.nonzero(tokens >= 0)
            ids[own := tokens[row, step]] = best[row, step]
            chances[own] = probabilities[row, step, (ids if targets is None else targets)[own]]

        list(side_by_side(one_batch, inference_batches(words.lengths)))
        return ids, chances

    @cached_property
    def _run(self) -> Callable[[Batch], Tree]:
        variables = self.keras_model.variables
        return runtime.backend().traced(self.network.decode, word_shapes(None), variables)

    def _names(self, ids: Ids) -> list[str]:
        return list(map(self.tags.__getitem__, ids.tolist()))

    def _result(
        self, given: Text, tokens: list[str], tags: list[str], confidences: list[float]
    ) -> TaggedText:
        if self.head.restores:
            return RestoredText(tokens, tags, confidences, [], restored(tokens, tags))
        spans = []
        if found := self.scheme != "plain" and schemes.spans(tags):
            text = given if isinstance(given, str) else " ".join(tokens)
            places = offsets(text, tokens)
            for first, after, type_ in found:
                start, end = places[first][0], places[after - 1][1]
                lowest = min(confidences[first:after])
                spans.append(Span(type_, text[start:end], start, end, lowest))
        return TaggedText(tokens, tags, confidences, spans)


def _by_sentence(values: Any, words: Words) -> list[Any]:
    """One value for each token, cut into sentences."""
    return [values[start:end] for start, end in pairwise([0, *np.cumsum(words.lengths).tolist()])]
