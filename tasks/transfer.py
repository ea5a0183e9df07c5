"""`--pretrained`: starting from a language model, or from a model of the same task."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, TypeVar

from zoo.console import say
from zoo.errors import InputError
from zoo.fields import Checked, flag, option
from zoo.options import START
from zoo.serving.loading import Stored
from zoo.types import Join

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

_SHAPE = ("cell", "bidirectional", "layers", "units", "embedding_size", "skip", "layer_norm")
_ENCODER = (*_SHAPE, "depth", "coupled", "forget_bias", "reset_gate")
_ANSWERING = ("output/", "crf/")

Options = TypeVar("Options", bound="TransferOptions")


@dataclass(frozen=True, kw_only=True)
class TransferOptions(Checked):
    """For the tasks that can start from another model."""

    pretrained: str | None = option(
        None, START, "fine-tune a language model, such as lm-reviews-en, or a model of this task"
    )


def read_source(task: str, pretrained: str) -> Stored:
    """The model to start from."""
    source = Stored.read(pretrained)
    if source.config.task not in (task, "language_model"):
        raise InputError(
            f"{pretrained} is a {source.config.task} model; give --pretrained a {task} model "
            "or a language model"
        )
    if task == "tagging" and source.tokenizer.config.kind not in ("word", "space"):
        raise InputError(f"a tagger reads whole words, and {pretrained} does not; choose another")
    return source


def adopted(task: str, given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, with those that their source settles. A conflict is refused."""
    if not (pretrained := given.get("pretrained")):
        return given
    settled = _settled_by(read_source(task, pretrained), task)
    for name, value in settled.items():
        if given.get(name, value) != value:
            has = "no " + flag(name) if value in (None, False) else f"{flag(name)} {value}"
            raise InputError(
                f"{pretrained} has {has.removesuffix(' True')}, and --pretrained takes its encoder "
                f"and tokenizer as they are; drop your {flag(name)}"
            )
    return given | settled


def with_source(task: str, options: Options) -> Options:
    """`adopted` for options from Python, where one that differs from its default was given."""
    values = ((spec, getattr(options, spec.name)) for spec in fields(options))
    given = {
        spec.name: v
        for spec, v in values
        if v is not None and (spec.default is None or v != spec.default)
    }
    return type(options)(**adopted(task, given)) if options.pretrained else options


def join_of(source: Stored | None) -> Join:
    """A language model's directions never met, and go on as two towers."""
    return source.config.head.get("join", "top") if source else "each"


def start_from(
    source: Stored, model: "Predictor", same_labels: bool, rows: list[int] | None = None
) -> None:
    """Copies every weight that the two share, and of the token vectors perhaps only some `rows`."""
    stored, count = dict(source.weights), 0
    if rows is not None:
        stored["embedding/table"] = stored["embedding/table"][rows]
    for name, weight in model.named_weights().items():
        if name in stored and (same_labels or not name.startswith(_ANSWERING)):
            weight.assign(stored[name].astype("float32"))
            count += stored[name].size
    say(f"start   {count:,} parameters from {source.folder.name}")


def _settled_by(source: Stored, task: str) -> dict[str, Any]:
    tokens, head = source.tokenizer.config, source.config.head
    settled = {name: getattr(source.config.encoder, name) for name in _ENCODER} | {
        "keep_case": "A" not in tokens.characters.expansions,
        "vocab_size": max(source.tokenizer.size - len(tokens.ngrams.pairs), 3),
        "vectors": None,
    }
    if task == "sentiment":
        ngrams = {"ngrams": tokens.ngrams.longest, "ngram_count": len(tokens.ngrams.pairs) or 1}
        return settled | ngrams | {"tokens": tokens.kind}
    if tokens.lexicon:
        return settled | {"tokens": tokens.lexicon.splitting.kind, "char_filters": head["filters"]}
    return settled
