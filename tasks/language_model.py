"""python -m tasks.language_model: train a model that writes and scores text."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tasks.command import main
from tasks.splits import read_splits, say_recurring
from tasks.task import Notes, Result, Task
from zoo.console import say
from zoo.data.corpus import Corpus, TextSource, read_corpus
from zoo.data.reviews import imdb_text
from zoo.errors import InputError
from zoo.fields import option
from zoo.heads.language_model.streams import Stream, to_stream
from zoo.heads.language_model.topics import topic_vectors
from zoo.options import (
    DATA,
    MODEL,
    START,
    TRAINING,
    EncoderOptions,
    SamplingOptions,
    TextTableOptions,
    TokenOptions,
    redefault,
)
from zoo.text.tokenizer import Tokenizer
from zoo.text.vectors import read_vectors
from zoo.text.vocabulary import unknown_rate
from zoo.training import run
from zoo.types import EndKind, TokenKind

if TYPE_CHECKING:
    from zoo.heads.language_model.predictor import LanguageModel
    from zoo.heads.objective import Objective

_TOKENS_PER_RUN, _MOST_EPOCHS, _FEWEST_STEPS = 7_000_000, 15, 300
_MOST_UNKNOWN = 0.1
_LONG_LINE = re.compile(".{50,}").finditer


@dataclass(frozen=True, kw_only=True)
class Options(SamplingOptions, TokenOptions, TextTableOptions, run.RunOptions):
    """Train a recurrent language model on plain text, and save it."""

    train: TextSource | None = option(
        None, START, "a text file, a folder of them, a table or tfds:NAME (default: IMDB reviews)"
    )
    valid: TextSource | None = option(
        None, DATA, "text that chooses the weights (default: held out)"
    )
    test: TextSource | None = option(None, DATA, "text to score the finished model on")
    valid_share: float = option(0.1, DATA, "share held out from the end without --valid", 0, 1)
    train_characters: int | None = option(None, DATA, "read only this much of --train", 1)
    end_token: EndKind | None = option(
        None,
        DATA,
        "what ends a text, and so stops generation "
        "(default: line with --tokens space, file with 10 files or more, else none)",
    )
    tie: bool = option(True, MODEL, "use the same token vectors for input and output")
    topics: int = option(
        0, MODEL, "columns of the token vectors that say which tokens share documents", 0, 1_025
    )
    output_norm: bool | None = option(
        None, MODEL, "normalise the top layer's output (default: yes, but not for characters)"
    )
    embedding_scale: float | None = option(
        None, MODEL, "standard deviation of the starting token vectors (default: 0.02)", 0
    )
    bptt: int = option(32, TRAINING, "tokens that a gradient reaches back", 1, 10_001)
    carry_state: bool = option(True, TRAINING, "start each step from the last one's state")
    softmax_samples: int = option(
        384, TRAINING, "tokens that each training step scores its targets against; 0 for all", 0
    )

    cell: str = redefault("cell", "lstm")
    bidirectional: bool = redefault(
        "bidirectional", False, "also train a model that reads backwards"
    )
    units: int | None = redefault(  # type: ignore[assignment]
        "units", None, "width of each cell (default: by --tokens)"
    )
    embedding_size: int | None = redefault(
        "embedding_size",
        None,
        "width of token vectors (default: that of --vectors, else by --tokens)",
    )
    dropout: float | None = redefault(  # type: ignore[assignment]
        "dropout", None, "share of features dropped around each layer (default: by the text's size)"
    )
    forget_bias: float | None = redefault(
        "forget_bias", None, "lstm: starting forget bias (default: 0)"
    )
    token_dropout: float = redefault("token_dropout", 0.0)
    tokens: TokenKind | None = redefault(  # type: ignore[assignment]
        "tokens", None, "what a token is (default: word, or subword if too many are unknown)"
    )
    vocab_size: int | None = redefault(  # type: ignore[assignment]
        "vocab_size",
        None,
        "most tokens to know, special ones included (default: by --tokens)",
    )
    max_length: int = redefault("max_length", 10_000, "tokens read from the end of a prompt")
    keep_case: bool = redefault("keep_case", True)
    batch_size: int = redefault("batch_size", 32, "lanes of text read side by side")
    learning_rate: float = redefault("learning_rate", 1e-2)
    embedding_rate: float = redefault("embedding_rate", 1.0)
    weight_decay: float = redefault("weight_decay", 0.15)
    adversarial: float | None = redefault(
        "adversarial", None, "also train on token vectors moved by this share of their norm"
    )
    seed: int = redefault("seed", 0, "the same seed gives the same model and sample")


class LanguageModelTask(Task[Options, "LanguageModel"]):
    """Plain text, as one stream of ids for each split."""

    name, options_type, sample = "language_model", Options, "The"
    metric = "loss"

    def __init__(self, options: Options) -> None:
        options = self.with_model_defaults(options)
        options, corpora, self.tokenizer, self.splits = prepare(options)
        self._origins = {name: corpus.origin for name, corpus in corpora.items()}
        path = options.vectors
        self.vectors = read_vectors(Path(path), self.tokenizer)[1] if path else {}
        for name, count in self.counts().items():
            say(f"{name:<7} {count:,} tokens: {self._origins[name]}")
        lines = {
            name: (match[0] for text in corpus.texts for match in _LONG_LINE(text))
            for name, corpus in corpora.items()
        }
        say_recurring(lines, "lines of 50 characters or more")
        sizes = self.tokenizer.size, len(self.splits["train"])
        self.options = options.filled(dropout=_default_dropout(self.encoder(options), *sizes))

    @staticmethod
    def with_model_defaults(options: Options) -> Options:
        is_char = options.tokens == "char"
        return options.filled(
            # Not 256: rows that are a power of two long collide in the processor's cache.
            units=296 if is_char else 232,
            embedding_size=None if options.vectors else 48 if is_char else 112,
            output_norm=not is_char,
            forget_bias=0.0 if options.cell == "lstm" else None,
        )

    def model(self, options: Options, dtype: str) -> "LanguageModel":
        from zoo.heads.language_model.predictor import Head, LanguageModel

        if options.topics >= (self.encoder(options).embedding_size or 0):
            raise InputError("--topics must be below --embedding-size")
        ends, sampling = cast("EndKind", options.end_token), options.part(SamplingOptions)
        head = Head(options.tie, bool(options.output_norm), ends, sampling, options.topics)
        return LanguageModel(self.tokenizer, self.encoder(options), head, dtype)

    def objective(self, model: "LanguageModel", options: Options) -> "Objective":
        from zoo.heads.language_model.objective import LanguageModelling

        if options.embedding_scale:
            model.encoder.embedding.rescale(options.embedding_scale)
        run.adopt_vectors(model, self.vectors)
        if options.topics:
            embedding, has_documents = model.encoder.embedding, options.end_token == "file"
            table = embedding.table.numpy().copy()
            table[:, -options.topics :] = topic_vectors(
                self.splits["train"], len(table), options.topics, has_documents
            )
            embedding.table.assign(table)
        run.describe(model, unknown_rate([self.splits["valid"][1:]]))
        return LanguageModelling(
            model,
            self.splits["train"],
            self.splits["valid"],
            lanes=options.batch_size,
            bptt=options.bptt,
            samples=options.softmax_samples,
            epochs=_default_epochs(len(self.splits["train"]), options),
            carries=options.carry_state,
        )

    def counts(self) -> dict[str, int]:
        return {name: len(stream) - 1 for name, stream in self.splits.items()}

    def content(self, split: str) -> Iterable[Stream]:
        return [self.splits[split]]

    def origin(self) -> str:
        return self._origins["train"]

    def notes(self, model: "LanguageModel") -> Notes:
        return {"unit": model.unit, "sample": model.predict([""])[0].text}


def train(options: Options) -> "Result[LanguageModel]":
    """Trains and saves a language model. `train`, `valid` and `test` may be lists of texts."""
    return LanguageModelTask.run(options)


def prepare(options: Options) -> tuple[Options, dict[str, Corpus], Tokenizer, dict[str, Stream]]:
    """The options with their tokens settled, each split's text, the tokenizer, and the ids."""
    splits = _read(options)
    settled, tokenizer = _tokenizer(options.tokens or "word", splits["train"].texts, options)
    if not (options.tokens or options.vectors):
        unknown = unknown_rate([to_stream(tokenizer, splits["valid"].texts)[1:]])
        if unknown > _MOST_UNKNOWN:
            say(f"using subwords, since {unknown:.0%} of the validation words would be unknown")
            settled, tokenizer = _tokenizer("subword", splits["train"].texts, options)
    streams = {name: to_stream(tokenizer, corpus.texts) for name, corpus in splits.items()}
    return settled, splits, tokenizer, streams


def _read(options: Options) -> dict[str, Corpus]:
    if options.train is None:
        reviews = imdb_text()
        train = replace(
            read_corpus(reviews.texts, options, options.train_characters), origin=reviews.origin
        )
    else:
        train = read_corpus(options.train, options, options.train_characters)
    return read_splits(
        train,
        options,
        read=lambda source: read_corpus(source, options),
        hold_out=lambda: train.hold_out(options.valid_share),
    )


def _tokenizer(kind: TokenKind, texts: list[str], options: Options) -> tuple[Options, Tokenizer]:
    # A few files are too few to learn from how a text begins and ends.
    ends = options.end_token or (
        "line" if kind == "space" else "file" if len(texts) > 9 else "none"
    )
    size = options.vocab_size or _default_vocab_size(kind, texts)
    end = "" if ends == "file" else "\n"
    tokenizer = Tokenizer.learn(texts, kind, size, options.max_length, options.keep_case, end)
    return replace(options, tokens=kind, end_token=ends, vocab_size=size), tokenizer


def _default_vocab_size(kind: TokenKind, texts: list[str]) -> int:
    if kind != "subword":
        return 10_000 if kind == "word" else 50_000
    # Few enough for each to be seen often, with room for every character.
    alphabet = set().union(*texts)
    return max(min(sum(map(len, texts)) // 200, 10_000), 2 * len(alphabet) + 100)


def _default_dropout(model: EncoderOptions, vocab_size: int, tokens: int) -> float:
    """0.1 for each doubling of the weights beyond half a weight for each token of text."""
    size = model.embedding_size or model.units
    weights = vocab_size * size + 4 * model.layers * model.units * (model.units + size)
    return min(max(round(math.log2(2 * weights / tokens)), 0), 5) / 10


def _default_epochs(tokens: int, options: Options) -> int:
    fewest = math.ceil(_FEWEST_STEPS / math.ceil(tokens / (options.batch_size * options.bptt)))
    return max(min(round(_TOKENS_PER_RUN / tokens), _MOST_EPOCHS), fewest)


if __name__ == "__main__":
    main(LanguageModelTask)
