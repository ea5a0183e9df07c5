"""python -m tasks.seq2seq: train a model that turns one text into another."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from tasks.command import main
from tasks.splits import say_recurring
from tasks.task import Notes, Result, Task
from zoo.console import say
from zoo.data.files import naming
from zoo.data.labels import text_key
from zoo.data.pairs import Pairs, PairSource, as_pairs, read_pairs
from zoo.data.pronunciations import cmu_entries
from zoo.errors import InputError
from zoo.fields import option
from zoo.heads.seq2seq import vocabulary
from zoo.heads.seq2seq.head import Head
from zoo.options import (
    DATA,
    LENGTH_SLACK,
    MODEL,
    MOST_LENGTH_RATIO,
    START,
    TRAINING,
    DecodingOptions,
    PairOptions,
    TokenOptions,
    redefault,
)
from zoo.text.tokenizer import Tokenizer
from zoo.text.vectors import read_vectors
from zoo.text.vocabulary import unknown_rate
from zoo.training import run
from zoo.types import AttentionKind, BleuTokens, SkipKind, TokenKind

if TYPE_CHECKING:
    from zoo.heads.objective import Objective
    from zoo.heads.seq2seq.predictor import Translator

_TOKENS_PER_RUN, _MOST_EPOCHS, _FEWEST_STEPS = 8_000_000, 30, 600
_SAMPLES = 8


@dataclass(frozen=True, kw_only=True)
class Options(DecodingOptions, TokenOptions, PairOptions, run.RunOptions):
    """Train a recurrent encoder/decoder, for translation, pronunciation or answers, and save it."""

    train: PairSource | None = option(
        None, START, "a table of pairs, tfds:NAME or a file of sources (default: pronunciations)"
    )
    train_target: str | None = option(None, START, "the targets of --train, line by line")
    valid: PairSource | None = option(
        None, DATA, "pairs that choose the weights (default: held out)"
    )
    valid_target: str | None = option(None, DATA, "the targets of --valid, line by line")
    test: PairSource | None = option(None, DATA, "pairs to score the finished model on")
    test_target: str | None = option(None, DATA, "the targets of --test, line by line")
    valid_share: float = option(0.05, DATA, "share of sources held out without --valid", 0, 1)
    source_tokens: TokenKind | None = option(None, DATA, "--tokens for sources alone")
    target_tokens: TokenKind | None = option(None, DATA, "--tokens for targets alone")
    bleu_tokens: BleuTokens | None = option(
        None, DATA, "sacrebleu's tokenizer, also for token errors (default: by the targets)"
    )
    attention: AttentionKind = option("dot", START, "how the decoder looks at the source")
    decoder_layers: int | None = option(None, MODEL, "(default: --layers)", 1, 65)
    decoder_units: int | None = option(None, MODEL, "(default: --units)", 1, 16_385)
    label_smoothing: float = option(0.1, TRAINING, "share of each target given to others", 0, 1)
    softmax_samples: int = option(
        1_000, TRAINING, "tokens that each training step scores its targets against; 0 for all", 0
    )

    cell: str = redefault("cell", "lstm")
    bidirectional: bool = redefault("bidirectional", True, "read each source in both directions")
    layers: int = redefault("layers", 2, "recurrent layers of the encoder")
    units: int = redefault("units", 104)
    skip: SkipKind = redefault("skip", "residual")
    dropout: float | None = redefault(  # type: ignore[assignment]
        "dropout", None, "share of features dropped around each layer (default: by the epochs)"
    )
    token_dropout: float = redefault("token_dropout", 0.0)
    tokens: TokenKind | None = redefault(  # type: ignore[assignment]
        "tokens", None, "what a token is (default: char for single words, else subword)"
    )
    vocab_size: int | None = redefault(  # type: ignore[assignment]
        "vocab_size", None, "most tokens to know on each side (default: by the text's size)"
    )
    max_length: int = redefault("max_length", 250, "most tokens in a source or a target")
    keep_case: bool | None = redefault(  # type: ignore[assignment]
        "keep_case", None, "in sources; targets always keep it (default: if they use both cases)"
    )
    vectors: str | None = redefault("vectors", None, "GloVe or word2vec text file, for sources")
    batch_size: int | None = redefault(  # type: ignore[assignment]
        "batch_size", None, "pairs in a step (default: 128 from 50,000 pairs on, else 64)"
    )
    learning_rate: float = redefault("learning_rate", 8e-3)
    weight_decay: float = redefault("weight_decay", 0.05)
    patience: int = redefault("patience", 10)
    embedding_rate: float = redefault("embedding_rate", 1.0)
    adversarial: float | None = redefault(
        "adversarial", None, "also train on token vectors moved by this share of their norm"
    )
    seed: int = redefault("seed", 0)
    max_tokens: int | None = redefault(  # type: ignore[assignment]
        "max_tokens", None, "most tokens to write (default: --max-length)"
    )
    length_ratio: float | None = redefault(  # type: ignore[assignment]
        "length_ratio", None, "limit on tokens written for each one read (default: by the pairs)"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for split in ("train", "valid", "test"):
            is_file = isinstance(getattr(self, split), str | Path)
            if getattr(self, f"{split}_target") and not is_file:
                raise InputError(f"--{split}-target needs the file of its sources as --{split}")
        if self.vectors and self.source_tokens == "subword":
            raise InputError("--vectors hold words, not subwords; use --source-tokens word")


class Seq2SeqTask(Task[Options, "Translator"]):
    """Sources with their targets."""

    name, options_type, sample = "seq2seq", Options, "hello"
    metric = "chrf"

    def __init__(self, options: Options) -> None:
        splits = _read(options)
        source, target = _learn_tokenizers(splits["train"], options)
        self.vectors = {}
        if options.vectors:
            size = options.vocab_size or vocabulary.MOST_WORDS
            source, self.vectors = read_vectors(Path(options.vectors), source, size)
        self.splits = _within_limit(splits, source, target, options)
        for name, pairs in self.splits.items():
            say(f"{name:<7} {len(pairs):,} pairs: {pairs.origin}")
        sources = {name: map(text_key, pairs.sources) for name, pairs in self.splits.items()}
        say_recurring(sources, "sources")
        say(f"targets {len(target.config.vocabulary):,} known ({target.config.kind})")
        self.options, self._epochs = _settled(options, self.splits["train"], source, target)
        self.tokenizer = vocabulary.with_target(source, target)

    def model(self, options: Options, dtype: str) -> "Translator":
        from zoo.heads.seq2seq.predictor import Translator

        head = Head(
            options.attention,
            options.decoder_layers or options.layers,
            options.decoder_units or options.units,
            cast("BleuTokens", options.bleu_tokens),
            options.part(DecodingOptions),
        )
        return Translator(self.tokenizer, self.encoder(options), head, dtype)

    def objective(self, model: "Translator", options: Options) -> "Objective":
        from zoo.heads.seq2seq.objective import Translating

        model.network.widen_small_tables()
        run.adopt_vectors(model, self.vectors)
        run.describe(model, unknown_rate(model.encode(self.splits["valid"].sources)))
        return Translating(
            model,
            self.splits["train"],
            self.splits["valid"],
            batch_size=cast("int", options.batch_size),
            samples=options.softmax_samples,
            smoothing=options.label_smoothing,
            epochs=self._epochs,
        )

    def notes(self, model: "Translator") -> Notes:
        return {"samples": _samples(model, self.splits["valid"])}


def train(options: Options) -> "Result[Translator]":
    """Trains and saves an encoder/decoder. `train`, `valid` and `test` may be lists of pairs."""
    return Seq2SeqTask.run(options)


def _read(options: Options) -> dict[str, Pairs]:
    """The pairs of each split that there is."""
    splits = {
        name: read_pairs(source, getattr(options, f"{name}_target"), options)
        for name in ("train", "valid", "test")
        if (source := getattr(options, name)) is not None
    }
    if "train" not in splits:
        splits["train"] = as_pairs(cmu_entries(), "the CMU Pronouncing Dictionary, without stress")
    if "valid" not in splits:
        splits["train"], splits["valid"] = splits["train"].hold_out(
            options.valid_share, options.seed
        )
    return {name: splits[name] for name in ("train", "valid", "test") if name in splits}


def _learn_tokenizers(pairs: Pairs, options: Options) -> tuple[Tokenizer, Tokenizer]:
    """Those of the sources and of the targets."""

    def learn(texts: list[str], kind: TokenKind | None, case: bool, end: str | None) -> Tokenizer:
        kind = kind or vocabulary.suggested_tokens(texts)
        size = options.vocab_size or vocabulary.suggested_vocab_size(kind, texts)
        return Tokenizer.learn(texts, kind, size, options.max_length, case, end)

    source_kind = options.source_tokens or options.tokens or ("word" if options.vectors else None)
    target_kind = options.target_tokens or options.tokens or (None if options.train else "space")
    case = options.keep_case
    case = vocabulary.uses_both_cases(pairs.sources) if case is None else case
    source = learn(pairs.sources, source_kind, case, end=None)
    return source, learn(pairs.targets, target_kind, case=True, end="")


def _within_limit(
    splits: dict[str, Pairs], source: Tokenizer, target: Tokenizer, options: Options
) -> dict[str, Pairs]:
    """Long pairs are left out of training. In a file that is to be scored, one is an error."""
    kept = {}
    for name, pairs in splits.items():
        if name != "train" and getattr(options, name) is not None:
            with naming(pairs.origin):
                for own, wanted in pairs:
                    vocabulary.require_fit(source, own)
                    vocabulary.require_fit(target, wanted)
        short = pairs.where(
            lambda own, wanted: source.fits(own) and target.fits(wanted),
            pairs.origin,
        )
        over = f"{len(pairs) - len(short):,} over --max-length {options.max_length:,}"
        if len(short) < len(pairs) / 2:
            raise InputError(f"{pairs.origin} has {over}; split them into sentences, or raise it")
        is_whole = len(short) == len(pairs)
        kept[name] = pairs if is_whole else replace(short, origin=f"{pairs.origin}, less {over}")
    return kept


def _settled(
    options: Options, pairs: Pairs, source: Tokenizer, target: Tokenizer
) -> tuple[Options, int]:
    """The options with the defaults that follow from the training pairs, and the default epochs."""
    read, written = (
        np.array([max(len(tokenizer.encode(text)), 1) for text in texts])
        for tokenizer, texts in ((source, pairs.sources), (target, pairs.targets))
    )
    batch_size = options.batch_size or (128 if len(pairs) >= 50_000 else 64)
    fewest = math.ceil(_FEWEST_STEPS / math.ceil(len(pairs) / batch_size))
    epochs = max(min(round(_TOKENS_PER_RUN / (read + written).sum()), _MOST_EPOCHS), fewest)
    # Half as much again as nearly every training pair needs.
    ratio = max(np.quantile((written - LENGTH_SLACK) / read, 0.999), written.sum() / read.sum())
    settled = options.filled(
        batch_size=batch_size,
        max_tokens=options.max_length,
        length_ratio=min(round(1.5 * float(ratio), 2), MOST_LENGTH_RATIO),
        bleu_tokens=vocabulary.suggested_bleu_tokens(target.config.kind, pairs.targets),
        # The more often a run reads its pairs, the more it can learn by heart.
        dropout=min(round(0.015 * (options.epochs or epochs), 2), 0.3),
    )
    return settled, epochs


def _samples(model: "Translator", pairs: Pairs) -> str:
    """Some held-out sources with their outputs, and the right target where that differs."""
    references, lines = pairs.sample(_SAMPLES).references(), []
    for (source, wanted), result in zip(references.items(), model.predict(references), strict=True):
        lines.append(f"{source} → {result.text}")
        if result.text not in wanted:
            lines[-1] += f"  (expected: {wanted[0]})"
    return "\n".join(lines)


if __name__ == "__main__":
    main(Seq2SeqTask)
