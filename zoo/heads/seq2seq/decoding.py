"""From source ids and decoding options to a search, and from its results to Python's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import keras
import numpy as np
from keras import ops

from zoo import runtime
from zoo.data.batching import Indices, inference_batches, pad
from zoo.heads import sampling
from zoo.heads.parallel import side_by_side
from zoo.heads.seq2seq import search
from zoo.heads.seq2seq.network import Network, previous_of
from zoo.options import LENGTH_SLACK, DecodingOptions
from zoo.text.vocabulary import PAD
from zoo.types import Batch, Ids, Tensor, Tree

OPTIONS = search.SETTINGS | {"length_ratio": "float32", "max_tokens": "int32", "seed": "int32"}
"""The fields of `DecodingOptions`, as a request gives them for each row."""

_STEP_COST = 48
"""A text's logits take about as much memory as this many tokens of its source."""


@dataclass(frozen=True)
class Candidate:
    """One text of an n-best list. Its `score` is `log_probability / tokens ** length_penalty`."""

    text: str
    score: float
    log_probability: float


@dataclass(frozen=True)
class Translation(Candidate):
    """The best target that was found for a source."""

    finished: bool
    """Whether it ended before the length limit."""
    n_best: list[Candidate]
    """This text and the next best, as many as were asked for and exist."""
    source_tokens: list[str] = field(repr=False)
    tokens: list[str] = field(repr=False)
    """They join to `text`. The last, which is empty, ends it."""
    ids: list[int] = field(repr=False)
    """Those of `tokens`."""
    attention: list[list[float]] | None = field(repr=False)
    """For each of `tokens`, a weight for each of `source_tokens`; None without attention."""

    def __str__(self) -> str:
        return " ||| ".join(candidate.text for candidate in self.n_best)

    def cells(self) -> list[object]:
        """See `Predictor.answer_columns`."""
        return [str(self), self.score]


def batch_cost(lengths: Tensor, beams: Tensor) -> Tensor:
    """What a source counts for in the limit on a batch's tokens."""
    return (lengths + _STEP_COST) * beams


def beam_widths(options: Tree) -> Tensor:
    """The texts that each row follows, given [batch] `OPTIONS`."""
    return ops.where(options["temperature"] > 0, 1, ops.maximum(options["beam"], options["n_best"]))


def search_settings(source: Tensor, options: Tree, max_length: int) -> Tree:
    """What a `Search` is given for each row, from [batch, time] ids and [batch] `OPTIONS`."""
    lengths = ops.sum(ops.cast(source > PAD, "float32"), axis=1)
    limit = LENGTH_SLACK + ops.cast(lengths * options["length_ratio"], "int32")
    limit = ops.minimum(ops.minimum(limit, options["max_tokens"]), max_length)
    return {name: options[name] for name in search.SETTINGS} | {
        "beam": beam_widths(options),
        "limit": ops.where(lengths > 0, limit, 0),
        "random": sampling.seeded(options["seed"], source),
    }


class PythonDecoder:
    """Runs a `Search` on any number of sources."""

    def __init__(self, network: Network, finder: search.Search) -> None:
        self._network, self._search, self._backend = network, finder, runtime.backend()
        kinds = OPTIONS | {"slots": "int32", "steps": "int32"}
        shapes = {name: keras.KerasTensor((None,), dtype) for name, dtype in kinds.items()}
        shapes["source"] = keras.KerasTensor((None, None), "int32")
        self._run = self._backend.traced(self._decode, shapes, network.model.variables)

    def __call__(
        self,
        sources: Sequence[Ids],
        tokens: Sequence[list[str]],
        seeds: Sequence[int],
        options: DecodingOptions,
    ) -> list[Translation]:
        """`tokens` spell the ids of `sources`."""
        width = 1 if options.temperature else max(options.beam, options.n_best)

        def decode(indices: Indices) -> list[tuple[int, Translation]]:
            batch = self._batch([sources[i] for i in indices], width, options)
            own_seeds = np.array([seeds[index] for index in indices]).astype(np.int32)
            found = self._run(batch | {"seed": np.resize(own_seeds, len(batch["seed"]))})
            results = self._results(found, (tokens[i] for i in indices), options.n_best)
            return list(zip(indices.tolist(), results, strict=True))

        lengths = np.array([len(ids) for ids in sources], np.intp)
        results = side_by_side(decode, inference_batches(batch_cost(lengths, width)))
        by_index = {index: result for batch in results for index, result in batch}
        return [by_index[index] for index in range(len(sources))]

    def _batch(self, sources: list[Ids], width: int, options: DecodingOptions) -> Batch:
        """The longest source comes first."""
        padded_size = self._backend.padded_size
        rows, time = padded_size(len(sources)), padded_size(len(sources[0]))
        # One more, since the graph rounds in single precision.
        most = LENGTH_SLACK + int(time * options.length_ratio) + 1
        most = min(most, options.max_tokens, self._search.max_length)
        return {
            **{name: np.full(rows, getattr(options, name), kind) for name, kind in OPTIONS.items()},
            "source": pad(sources, rows, time),
            "slots": np.arange(width, dtype=np.int32),
            "steps": np.arange(most + 1, dtype=np.int32),
        }

    def _decode(self, batch: Tree) -> Tree:
        memories, state = self._network.encode(batch["source"])
        given = batch | search_settings(batch["source"], batch, self._search.max_length)
        texts = self._search(memories, state, given)
        best = texts.spellings[:, 0] % self._network.embedding.vocab_size
        if self._backend.FREE_SHAPES:
            best = best[:, : ops.maximum(ops.max(ops.sum(ops.sign(best), axis=1)), 1)]
        # Reading the best text again costs less than carrying every text's weights along.
        attention = self._network.read(previous_of(best), memories, state)[2]
        return texts.spellings, texts.score, texts.log_probability, given["limit"], attention

    def _results(
        self, found: Tree, sources: Iterator[list[str]], n_best: int
    ) -> Iterator[Translation]:
        *parts, limits, attention = map(np.asarray, found)
        columns = (part[:, :n_best].tolist() for part in parts)
        spell, attends = self._search.spellings.__getitem__, self._network.core.attention != "none"
        rows = zip(sources, *columns, limits.tolist(), attention, strict=False)
        for source, spellings, scores, log_probabilities, limit, weights in rows:
            pieces = [list(map(spell, filter(None, own))) for own in spellings]
            every = map(Candidate, map("".join, pieces), scores, log_probabilities)
            best, *others = every
            yield Translation(
                **vars(best),
                finished=len(pieces[0]) <= max(limit, 1),
                n_best=[best, *(other for other in others if other.score > search.NEVER / 2)],
                source_tokens=source,
                tokens=pieces[0],
                ids=[own % self._network.embedding.vocab_size for own in spellings[0] if own],
                attention=weights[: len(pieces[0]), : len(source)].tolist() if attends else None,
            )
