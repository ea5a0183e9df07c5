"""python -m tasks.sentiment: train a text classifier."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tasks import transfer
from tasks.command import main
from tasks.splits import read_splits, say_recurring
from tasks.task import Result, Task
from zoo.console import say
from zoo.data.labelled import Labelled, Source, read_labelled
from zoo.data.labels import label_ids, text_key
from zoo.data.negations import with_negations
from zoo.data.reviews import imdb_reviews
from zoo.errors import InputError
from zoo.fields import option
from zoo.options import DATA, MODEL, START, TableOptions, TextOptions, redefault
from zoo.serving.loading import find, read_config
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import unknown_rate
from zoo.training import run
from zoo.types import PoolingKind

if TYPE_CHECKING:
    from zoo.heads.objective import Objective
    from zoo.heads.sentiment.predictor import Classifier


@dataclass(frozen=True, kw_only=True)
class Options(transfer.TransferOptions, TextOptions, TableOptions, run.RunOptions):
    """Train a recurrent text classifier, with any number of classes, and save it."""

    train: Source | None = option(
        None, START, "a table, a folder for each class, or tfds:NAME (default: IMDB reviews)"
    )
    valid: Source | None = option(None, DATA, "texts that choose the weights (default: held out)")
    test: Source | None = option(None, DATA, "texts to score the finished model on")
    valid_share: float = option(0.1, DATA, "share of each class held out without --valid", 0, 1)
    snippets: bool = option(False, DATA, "add 10,662 one-line reviews to the default ones")
    negations: int = option(0, DATA, 'add this many English texts such as "not bad"', 0, most=10**6)
    pooling: PoolingKind | None = option(
        None, MODEL, "how a text's steps become one vector (default: max, or by --pretrained)"
    )

    dropout: float | None = redefault(  # type: ignore[assignment]
        "dropout",
        None,
        "share of each layer's input features dropped (default: 0.3; 0 in fine-tuning)",
    )
    token_dropout: float | None = redefault(  # type: ignore[assignment]
        "token_dropout", None, "share of tokens read as unknown (default: 0.1; 0 in fine-tuning)"
    )
    learning_rate: float | None = redefault(  # type: ignore[assignment]
        "learning_rate", None, "AdamW's peak rate (default: 0.002; 0.0005 in fine-tuning)"
    )


class SentimentTask(Task[Options, "Classifier"]):
    """Labelled texts."""

    name, options_type, sample = "sentiment", Options, "not bad at all"
    metric = "macro_f1"

    def __init__(self, options: Options) -> None:
        options = self.with_model_defaults(options)
        self.labels, self.splits = _read(options)
        self.options = _for_size(options, len(self.splits["train"]))
        if options.pretrained:
            self.source = transfer.read_source(self.name, options.pretrained)
            config = replace(self.source.tokenizer.config, max_length=options.max_length)
            self.tokenizer, self.vectors = Tokenizer(config), {}
        else:
            self.tokenizer, self.vectors = run.learn_tokenizer(self.splits["train"].texts, options)
        _describe(self.labels, self.splits)

    @staticmethod
    def with_model_defaults(options: Options) -> Options:
        if not options.pretrained:
            return options.filled(pooling="max", dropout=0.3, token_dropout=0.1, learning_rate=2e-3)
        # Noise that the encoder never met would drown what it knows.
        quiet = {"dropout": 0.0, "token_dropout": 0.0, "adversarial": 0.0}
        pooling = read_config(find(options.pretrained)).head.get("pooling", "mean")
        options = transfer.with_source("sentiment", options)
        return options.filled(pooling=pooling, learning_rate=5e-4, **quiet)

    def model(self, options: Options, dtype: str) -> "Classifier":
        from zoo.heads.sentiment.predictor import Classifier, Head

        topics = self.source.config.head["topics"] if self.source else 0
        head = Head(self.labels, options.pooling or "max", transfer.join_of(self.source), topics)
        return Classifier(self.tokenizer, self.encoder(options), head, dtype)

    def objective(self, model: "Classifier", options: Options) -> "Objective":
        from zoo.heads.sentiment.objective import Classification

        run.adopt_vectors(model, self.vectors)
        train, valid = self.splits["train"], self.splits["valid"]
        objective = Classification(model, train, valid, options.batch_size, bool(self.source))
        if self.source:
            same = {"labels": self.labels, "pooling": options.pooling}
            is_same = same.items() <= self.source.config.head.items()
            transfer.start_from(self.source, model, is_same)
            if not is_same:
                objective.fit_output()
        run.describe(model, unknown_rate(objective.valid_sequences), train.texts)
        return objective


def train(options: Options) -> "Result[Classifier]":
    """Trains and saves a classifier. `train`, `valid` and `test` may be (text, label) pairs."""
    return SentimentTask.run(options)


def _for_size(options: Options, examples: int) -> Options:
    """Adversarial training gains most on few examples, where its time matters least."""
    if options.adversarial is not None or examples >= 5_000:
        return options
    return replace(options, adversarial=0.1)


def _read(options: Options) -> tuple[list[str], dict[str, Labelled]]:
    """The classes, and the examples of each split that there is."""
    if options.train is None:
        train = imdb_reviews(options.snippets)
    elif options.snippets:
        raise InputError("--snippets belong to the default reviews; drop it, or --train")
    else:
        train = read_labelled(options.train, options)
    labels = train.classes()
    splits = read_splits(
        train,
        options,
        read=lambda source: read_labelled(source, options, labels),
        hold_out=lambda: train.hold_out(options.valid_share, options.seed),
    )
    if options.negations:
        splits["train"] = with_negations(splits["train"], labels, options.negations, options.seed)
    return labels, splits


def _describe(labels: list[str], splits: dict[str, Labelled]) -> None:
    for name, data in splits.items():
        say(f"{name:<7} {data.describe(labels)}")
    say_recurring({name: map(text_key, data.texts) for name, data in splits.items()}, "texts")
    counts = Counter(label_ids(splits["train"].labels, labels).tolist())
    shown = ", ".join(f"{label} ({counts[id_]:,})" for id_, label in enumerate(labels[:12]))
    say(f"classes {shown}" + (f" and {len(labels) - 12:,} more" if len(labels) > 12 else ""))


if __name__ == "__main__":
    main(SentimentTask)
