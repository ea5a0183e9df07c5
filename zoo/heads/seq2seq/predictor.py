"""The encoder/decoder: writing a target for a source, and scoring pairs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from zoo import runtime
from zoo.console import Tell, silent
from zoo.data.batching import Indices, inference_batches, pad
from zoo.data.corpus import as_texts
from zoo.data.pair_columns import SOURCE_NAMES, PairColumns
from zoo.data.pairs import OUTER_SPACE, Pairs, PairSource, read_pairs
from zoo.data.tables import Table
from zoo.data.text_column import TextColumn, text_or_tabbed_table
from zoo.heads import sampling
from zoo.heads.inspection import Inspection
from zoo.heads.parallel import side_by_side
from zoo.heads.predictor import Predictor
from zoo.heads.seq2seq.decoding import PythonDecoder, Translation
from zoo.heads.seq2seq.head import Head
from zoo.heads.seq2seq.metrics import text_metrics
from zoo.heads.seq2seq.network import Network
from zoo.heads.seq2seq.search import Search
from zoo.heads.seq2seq.vocabulary import target_ids, whole_ids
from zoo.options import DecodingOptions, EncoderOptions, PairOptions, PairTestOptions
from zoo.text.tokenizer import Tokenizer
from zoo.types import Batch, Ids, Metrics, Tensor, Tree

_SCORING_COST = 16
"""A token that is scored holds a row of logits, and so counts for this many in a batch."""


class Translator(Predictor):
    """Turns one text into another: a translation, a pronunciation, an answer.

    Its `keras_model` takes [batch, time] source ids and [batch, steps] target ids that start with
    `END`, and gives [batch, steps, vocabulary] logits for the token after each.
    """

    task = "seq2seq"
    head_type = Head
    predict_options = DecodingOptions
    input_options, file_options = PairOptions, PairTestOptions
    answer_columns = ("prediction", "score")
    unit, loss_unit = "pair", "target token"

    def __init__(
        self, tokenizer: Tokenizer, options: EncoderOptions, head: Head, dtype: str = "float32"
    ) -> None:
        super().__init__(tokenizer, options, head, dtype)
        if tokenizer.config.target is None:
            raise ValueError("the tokenizer has no target")
        self.target_tokenizer = Tokenizer(tokenizer.config.target)
        self.network = Network(self.encoder, options, head, self.target_tokenizer.size, dtype)
        self.keras_model, self.vector_model = self.network.model, self.network.vector_model

    @cached_property
    def search(self) -> Search:
        """Decodes from `network.core.encode` of any features."""
        return Search(self.network, self.target_tokenizer)

    def predict(self, texts: Iterable[str], **options: Any) -> list[Translation]:
        """The best target for each source. `options` override the stored `DecodingOptions`."""
        sources, decoding = _trimmed(texts), replace(self.head.decoding, **options)
        ids, tokens = self.encode(sources), list(map(self.tokenizer.tokens, sources))
        return self._decoder(ids, tokens, sampling.seeds_for(sources, decoding.seed), decoding)

    def score(self, sources: Iterable[str], targets: Iterable[str]) -> NDArray[np.float64]:
        """[pairs]: the natural log of each target's probability, its end included."""
        return self._log_probabilities(self.encode(sources), self.encode_targets(targets))

    def evaluate(
        self, source: PairSource, options: PairTestOptions | None = None, tell: Tell = silent
    ) -> tuple[int, Metrics]:
        options = options or PairTestOptions()
        pairs = read_pairs(source, options.test_target, options)
        tell(f"test    {len(pairs):,} pairs: {pairs.origin}")
        search = {"beam": options.beam, "length_penalty": options.length_penalty}
        return len(pairs), self.measure(pairs, **{n: v for n, v in search.items() if v is not None})

    def measure(self, pairs: Pairs, **options: Any) -> Metrics:
        """The loss over all pairs, and the other figures over each distinct source's output."""
        targets, references = self.encode_targets(pairs.targets), pairs.references()
        total = self._log_probabilities(self.encode(pairs.sources), targets).sum()
        outputs = [result.text for result in self.predict(references, **options)]
        figures = text_metrics(outputs, list(references.values()), self.head.bleu_tokens)
        return {"loss": -float(total) / sum(map(len, targets)), **figures}

    def encode(self, texts: Iterable[str]) -> list[Ids]:
        """The ids of each source. One with more than `max_length` tokens is refused."""
        return [whole_ids(self.tokenizer, text) for text in _trimmed(texts)]

    def encode_targets(self, texts: Iterable[str]) -> list[Ids]:
        """The ids of each target, which end with `END`."""
        return [target_ids(self.target_tokenizer, text) for text in _trimmed(texts)]

    def input_table(self, path: Path, options: PairOptions) -> Table | None:
        pairs = PairColumns(options.source_column, options.target_column)
        column = TextColumn(options.source_column, SOURCE_NAMES, pairs=pairs, role="source")
        return text_or_tabbed_table(path, column, options)

    def signatures(self, tokenizer: Any) -> dict[str, Any]:
        from zoo.heads.seq2seq.signatures import Signatures

        return Signatures(self.network, self.search, tokenizer, self.head.decoding).by_name()

    def inspection(self) -> Inspection:
        from zoo.heads.seq2seq.inspection import TranslatorInspection

        return TranslatorInspection(self)

    def head_parts(self) -> dict[str, keras.layers.Layer]:
        return self.network.parts()

    @cached_property
    def _decoder(self) -> PythonDecoder:
        return PythonDecoder(self.network, self.search)

    @cached_property
    def _force(self) -> Callable[[Batch], Tensor]:
        def totals(batch: Tree) -> Tensor:
            scores = self.network.log_probabilities(batch["source"], batch["targets"])
            return ops.sum(scores, axis=1)

        shapes = dict.fromkeys(("source", "targets"), keras.KerasTensor((None, None), "int32"))
        return runtime.backend().traced(totals, shapes, self.keras_model.variables)

    def _log_probabilities(self, sources: list[Ids], targets: list[Ids]) -> NDArray[np.float64]:
        if len(sources) != len(targets):
            raise ValueError(f"{len(sources)} sources cannot pair with {len(targets)} targets")
        force, totals = self._force, np.empty(len(sources))

        def score(indices: Indices) -> Tensor:
            return force(pair_batch(sources, targets, indices, len(indices)))

        costs = [_SCORING_COST * max(map(len, pair)) for pair in zip(sources, targets, strict=True)]
        batches = list(inference_batches(costs))
        for indices, scores in zip(batches, side_by_side(score, batches), strict=True):
            totals[indices] = np.asarray(scores)[: len(indices)]
        return totals


def pair_batch(sources: list[Ids], targets: list[Ids], indices: Indices, rows: int) -> Batch:
    """Some pairs as the arrays "source" and "targets", of at least this many rows."""
    padded_size, batch = runtime.backend().padded_size, Batch()
    for name, side in (("source", sources), ("targets", targets)):
        own = [side[index] for index in indices]
        batch[name] = pad(own, padded_size(rows), padded_size(max(map(len, own))))
    return batch


def _trimmed(texts: Iterable[str]) -> list[str]:
    return [text.strip(OUTER_SPACE) for text in as_texts(texts)]
