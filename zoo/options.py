"""The options that tasks share. Imports no framework, so that mistakes are reported at once."""

import re
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from zoo.cells import registry
from zoo.errors import InputError
from zoo.fields import Checked, Value, flag, option
from zoo.types import SkipKind, TokenKind

COMPARISON, START, MODEL, CELL, DATA, TRAINING, GENERATION, RUN = GROUPS = (
    "comparison",
    "start here",
    "model",
    "one cell's own",
    "data",
    "training",
    "generation",
    "run",
)

UTF8 = "utf-8-sig"
"""UTF-8, with or without a byte-order mark."""

MOST_TOKENS = 100_000
"""The most that a model writes for one prompt, or tags in one text."""

LONGEST_NGRAM = 8

INSPECTED_TOKENS = 50_000
"""About how many an inspection reads, unless it is told otherwise."""

LENGTH_SLACK, MOST_LENGTH_RATIO = 10, 1_000
"""An encoder/decoder may write `LENGTH_SLACK` tokens more than its length ratio allows."""


def redefault(name: str, default: Value, help: str | None = None) -> Value:
    """A shared option with a task's own default, and perhaps its own help."""
    groups = (EncoderOptions, TokenOptions, TrainingOptions, DecodingOptions)
    shared, *_ = (spec.metadata for group in groups for spec in fields(group) if spec.name == name)
    return field(default=default, metadata={**shared, "help": help or shared["help"]})


@dataclass(frozen=True, kw_only=True)
class EncoderOptions(Checked):
    """The embedding and the recurrent stack. Saved models store these fields by name."""

    cell: str = option("gru", START, f"{', '.join(registry.BUILT_IN)}, or one from --import")
    bidirectional: bool = option(False, START, "read each text in both directions")
    layers: int = option(1, MODEL, "recurrent layers", 1, 65)
    units: int = option(64, MODEL, "width of each cell", 1, 16_385)
    embedding_size: int | None = option(
        None, MODEL, "width of token vectors (default: that of --vectors, else --units)", 1, 16_385
    )
    skip: SkipKind = option("none", MODEL, "connection around each layer")
    layer_norm: bool = option(False, MODEL, "normalise the products inside each cell")
    dropout: float = option(0.3, MODEL, "share of each layer's input features dropped", 0, 1)
    token_dropout: float = option(0.1, MODEL, "share of tokens read as unknown in training", 0, 1)
    embedding_dropout: float = option(
        0.0, MODEL, "share of the vocabulary whose vectors are dropped for a step", 0, 1
    )
    weight_drop: float = option(0.0, MODEL, "share of recurrent weights dropped", 0, 1)
    zoneout: float = option(0.0, MODEL, "chance that a unit keeps its value at a step", 0, 1)
    depth: int | None = option(None, CELL, "highway: layers inside a step (default: 2)", 1, 65)
    coupled: bool = option(False, CELL, "lstm: tie the input gate to 1 - forget gate")
    forget_bias: float | None = option(None, CELL, "lstm: starting forget bias (default: 1)")
    reset_gate: bool = option(True, CELL, "gru: keep the reset gate")

    def __post_init__(self) -> None:
        super().__post_init__()
        accepted = registry.find(self.cell).options
        for name, value in self.cell_arguments().items():
            if name not in accepted:
                given = flag(f"no_{name}" if value is False else name)
                owners = [cell for cell, entry in registry.CELLS.items() if name in entry.options]
                raise InputError(
                    f"the {self.cell} cell has no {given}; drop it, or use --cell {owners[0]}"
                )
        if self.weight_drop and self.cell == "mingru":
            raise InputError("the mingru cell has no recurrent weights; drop --weight-drop")

    @property
    def name(self) -> str:
        """Such as bigru-2x128."""
        return f"{'bi' * self.bidirectional}{self.cell}-{self.layers}x{self.units}"

    def cell_arguments(self) -> dict[str, Any]:
        """Those of one cell's own options that were given."""
        own = (spec for spec in fields(self) if spec.metadata.get("group") == CELL)
        values = ((spec.name, getattr(self, spec.name), spec.default) for spec in own)
        return {name: value for name, value, default in values if value != default}


@dataclass(frozen=True, kw_only=True)
class FileOptions(Checked):
    """How to read any file."""

    encoding: str = option(UTF8, DATA, "encoding of the data files")
    quoted: bool | None = option(None, DATA, "whether quotes enclose fields, where not evident")
    sheet: str | None = option(None, DATA, "the one to read, if a workbook has several")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "text".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise InputError(
                f"unknown --encoding '{self.encoding}'; try utf-8, utf-16, cp1252 or cp949"
            ) from None


@dataclass(frozen=True, kw_only=True)
class TextTableOptions(FileOptions):
    """How to read texts that may stand in a table."""

    text_column: str | None = option(None, DATA, "name, or number from 1, where not evident")


@dataclass(frozen=True, kw_only=True)
class TableOptions(TextTableOptions):
    """How to read a file of labelled texts."""

    label_column: str | None = option(None, DATA, "name, or number from 1, where not evident")


@dataclass(frozen=True, kw_only=True)
class PairOptions(FileOptions):
    """How to read sources with their targets."""

    source_column: str | None = option(None, DATA, "name, or number from 1 (default: the first)")
    target_column: str | None = option(None, DATA, "name, or number from 1 (default: the second)")


@dataclass(frozen=True, kw_only=True)
class TaggedOptions(FileOptions):
    """How to read a file of tagged tokens."""

    token_column: str | None = option(None, DATA, "name, or number from 1, where not evident")
    tag_column: str | None = option(
        None, DATA, "name such as xpos, or number from 1, where not evident"
    )


@dataclass(frozen=True, kw_only=True)
class TaggerInputOptions(TaggedOptions, TextTableOptions):
    """How to read the input of a tagger's `predict` command."""

    format: Literal["text", "tokens", "conll", "jsonl"] | None = option(
        None, DATA, "of a tagger's input; tokens are separated by spaces (default: as it looks)"
    )


@dataclass(frozen=True, kw_only=True)
class TokenOptions(Checked):
    """How text becomes tokens."""

    tokens: TokenKind = option("word", DATA, "what a token is")
    vocab_size: int = option(30_000, DATA, "most tokens to know, special ones included", 3)
    max_length: int = option(1_000, DATA, "tokens read from the start of a text", 1, 100_001)
    keep_case: bool = option(False, DATA, "tell upper case from lower")
    vectors: str | None = option(None, DATA, "GloVe or word2vec text file to start from")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vectors and self.tokens == "subword":
            raise InputError("--vectors hold words, not subwords; use --tokens word or space")


@dataclass(frozen=True, kw_only=True)
class TextOptions(TokenOptions):
    """Tokens and their n-grams, for models that only read."""

    ngrams: int = option(
        1, DATA, "also learn vectors for runs of up to this many tokens", 1, most=LONGEST_NGRAM
    )
    ngram_count: int = option(50_000, DATA, "most such runs to know", 1)


@dataclass(frozen=True, kw_only=True)
class InspectionOptions(Checked):
    """How much of its input an inspection reads."""

    max_tokens: int = option(
        INSPECTED_TOKENS, DATA, "read texts until they have this many tokens", 1, most=10**7
    )


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(Checked):
    """How a model writes text. A saved model stores its defaults."""

    temperature: float = option(1.0, GENERATION, "lower is safer; 0 takes the likeliest token", 0)
    top_k: int = option(0, GENERATION, "draw from this many likeliest tokens; 0 for all", 0, 2**31)
    top_p: float = option(
        0.9, GENERATION, "draw from the likeliest tokens that make up this probability", 0, most=1
    )
    max_tokens: int = option(200, GENERATION, "most tokens to write", 1, most=MOST_TOKENS)
    seed: int = option(0, GENERATION, "the same seed gives the same text", 0, 2**31)


@dataclass(frozen=True, kw_only=True)
class DecodingOptions(SamplingOptions):
    """How an encoder/decoder finds a target. A saved model stores its defaults."""

    beam: int = option(5, GENERATION, "texts to follow at a time; 1 is greedy", 1, most=100)
    n_best: int = option(1, GENERATION, "different texts to give, best first", 1, most=100)
    length_penalty: float = option(
        1.0,
        GENERATION,
        "rank texts by log-probability over this power of their length",
        0,
        most=5,
    )
    length_ratio: float = option(
        2.0,
        GENERATION,
        f"write at most {LENGTH_SLACK} tokens, and this many more for each of the source's",
        0,
        most=MOST_LENGTH_RATIO,
    )
    temperature: float = option(0.0, GENERATION, "above 0, draw a sample instead of searching", 0)
    max_tokens: int = option(1_000, GENERATION, "most tokens to write", 1, most=MOST_TOKENS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.temperature and self.n_best > 1:
            raise InputError("--n-best ranks a search; for several samples, repeat the source")


@dataclass(frozen=True, kw_only=True)
class DeviceOptions(Checked):
    """Training on several devices, each of which takes some rows of every batch."""

    devices: int = option(1, RUN, "GPUs or logical CPUs of this process; above 1 needs JAX", 1, 65)
    processes: int = option(1, RUN, "processes that train together, on any machines", 1, 1_025)
    process: int = option(0, RUN, "this one's number among them, from 0", 0)
    coordinator: str | None = option(None, RUN, "HOST:PORT at which process 0 listens")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.process >= self.processes:
            raise InputError(f"--process must be below --processes, which is {self.processes}")
        if (self.processes > 1) != bool(self.coordinator):
            raise InputError("--processes and --coordinator go together; give both or neither")
        if self.coordinator and not re.fullmatch(r".+:\d{1,5}", self.coordinator):
            raise InputError("--coordinator needs a host and a port, such as 10.0.0.1:8476")


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(DeviceOptions):
    """The loop and the optimiser."""

    epochs: int | None = option(None, TRAINING, "passes over the data (default: by its size)", 1)
    batch_size: int = option(32, TRAINING, "examples in a step", 1, 65_537)
    learning_rate: float = option(2e-3, TRAINING, "AdamW's peak rate", 0)
    embedding_rate: float = option(3.0, TRAINING, "multiple of that rate for token vectors", 0)
    schedule: Literal["linear", "cosine", "constant"] = option(
        "linear", TRAINING, "how the rate falls after a short warm-up"
    )
    weight_decay: float = option(0.0, TRAINING, "decoupled decay of weight matrices", 0)
    clip_norm: float = option(1.0, TRAINING, "largest global gradient norm; 0 for no limit", 0)
    adversarial: float | None = option(
        None,
        TRAINING,
        "also train on token vectors moved by this share of their norm, which takes twice as long "
        "(default: 0.1 under 5,000 examples, else 0)",
        0,
        1,
    )
    max_steps: int | None = option(None, TRAINING, "end the run and its schedule here", 1)
    eval_every: int | None = option(
        None, TRAINING, "steps between validations (default: a tenth of the run)", 1
    )
    patience: int = option(5, TRAINING, "stop after this many validations without a gain", 1)
    dense_updates: bool = option(False, TRAINING, "update unused embedding rows too (slower)")
    precision: Literal["float32", "bfloat16"] = option(
        "float32", TRAINING, "of the arithmetic; weights and the loss stay in float32"
    )
    threads: int | None = option(None, TRAINING, "cores to use (default: all)", 1, 1_025)
    seed: int = option(0, TRAINING, "the same seed gives the same model", 0, 2**31)
    out: str | None = option(None, START, "new folder for the model (default: in saved_models/)")
    resume: bool = option(False, RUN, "go on with the run in --out, from its last checkpoint")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.resume and not self.out:
            raise InputError("--resume needs --out, with the folder that the run printed")


@dataclass(frozen=True, kw_only=True)
class PairTestOptions(PairOptions):
    """How to read pairs and decode their sources, to score an encoder/decoder."""

    test_target: str | None = option(None, DATA, "the targets of --test, line by line")
    beam: int | None = redefault("beam", None)
    length_penalty: float | None = redefault("length_penalty", None)
