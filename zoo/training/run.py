"""The stages of a run that tasks share: word vectors, starting the backend, and the summary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from zoo import runtime
from zoo.console import say
from zoo.errors import InputError
from zoo.options import EncoderOptions, TextOptions, TrainingOptions
from zoo.text.tokenizer import Tokenizer
from zoo.text.vectors import read_vectors
from zoo.types import Floats

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

Vectors = dict[int, Floats]


@dataclass(frozen=True, kw_only=True)
class RunOptions(TrainingOptions, EncoderOptions):
    """What the options of every task start from."""


def learn_tokenizer(texts: Sequence[str], options: TextOptions) -> tuple[Tokenizer, Vectors]:
    """A tokenizer of the training texts, and the pretrained vectors that there are for its ids."""
    tokenizer = Tokenizer.learn(
        texts, options.tokens, options.vocab_size, options.max_length, options.keep_case
    )
    if not tokenizer.ids:
        raise InputError("every training text is empty; check --text-column")
    vectors: Vectors = {}
    if options.vectors:
        tokenizer, vectors = read_vectors(Path(options.vectors), tokenizer, options.vocab_size)
    if options.ngrams > 1:
        tokenizer = tokenizer.with_ngrams(texts, options.ngrams, options.ngram_count)
    return tokenizer, vectors


def sized_for(vectors: Vectors, options: EncoderOptions) -> EncoderOptions:
    """The encoder's options, with the embedding size settled."""
    wanted = options.embedding_size
    size = len(next(iter(vectors.values()))) if vectors else wanted or options.units
    if wanted and wanted != size:
        raise InputError(f"--vectors have {size} dimensions, not {wanted}; drop --embedding-size")
    return options.part(EncoderOptions, embedding_size=size)


def start(options: RunOptions) -> str:
    """Starts and seeds the backend, and returns the dtype policy to build the model with."""
    runtime.start(options.units, options.threads, options)
    import keras

    keras.utils.set_random_seed(options.seed)
    backend = runtime.backend()
    count = options.devices * options.processes
    device = backend.device() + (f" × {count}" if count > 1 else "")
    say(f"device  {device}, {keras.backend.backend()} {backend.LOOP}, {options.precision}")
    if advice := runtime.gpu_advice(backend.device(), backend.GPU_INSTALL):
        say(advice)
    return "mixed_bfloat16" if options.precision == "bfloat16" else "float32"


def adopt_vectors(model: "Predictor", vectors: Vectors) -> None:
    """Starts the embedding from pretrained vectors, where it has them."""
    if vectors:
        table = model.encoder.embedding.table.numpy().copy()
        table[list(vectors)] = list(vectors.values())
        model.encoder.embedding.table.assign(table)
        say(f"vectors for {len(vectors):,} of {len(table):,} tokens")


def describe(model: "Predictor", unknown: float, train: Sequence[str] = ()) -> None:
    """Says how large the model is, and how much of the text it sees."""
    config = model.tokenizer.config
    kind = config.lexicon.splitting.kind if config.lexicon else config.kind
    notes = [f"{len(config.vocabulary):,} known ({kind})"]
    if config.ngrams.pairs:
        notes.append(f"{len(config.ngrams.pairs):,} n-grams")
    notes.append(f"{unknown:.1%} of validation tokens are unknown")
    if cut := model.tokenizer.count_cut(train):
        notes.append(f"{cut:,} training texts are cut at {config.max_length:,}")
    say(f"tokens  {'; '.join(notes)}")
    say(f"model   {model.options.name}, {model.keras_model.count_params():,} parameters")
