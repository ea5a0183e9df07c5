"""python -m tasks.sentiment: train a text classifier."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tasks.command import main
from tasks.task import Result, Task, read_splits, say_recurring
from zoo.console import say
from zoo.data.labelled import Labelled, Source, read_labelled
from zoo.data.labels import label_ids, text_key
from zoo.data.reviews import imdb_reviews
from zoo.options import (
    DATA,
    MODEL,
    START,
    TableOptions,
    TextOptions,
    option,
)
from zoo.text.vocabulary import unknown_rate
from zoo.training import run
from zoo.types import PoolingKind

if TYPE_CHECKING:
    from zoo.heads.objective import Objective
    from zoo.heads.sentiment.predictor import Classifier


@dataclass(frozen=True, kw_only=True)
class Options(TextOptions, TableOptions, run.RunOptions):
    """Train a recurrent text classifier, with any number of classes, and save it."""

    train: Source | None = option(
        None, START, "a table, a folder for each class, or tfds:NAME (default: IMDB reviews)"
    )
    valid: Source | None = option(None, DATA, "texts that choose the weights (default: held out)")
    test: Source | None = option(None, DATA, "texts to score the finished model on")
    valid_share: float = option(0.1, DATA, "share of each class held out without --valid", 0, 1)
    pooling: PoolingKind = option("max", MODEL, "how a text's steps become one vector")


class SentimentTask(Task[Options, "Classifier"]):
    """Labelled texts."""

    name, options_type, sample = "sentiment", Options, "not bad at all"
    metric = "macro_f1"

    def __init__(self, options: Options) -> None:
        self.labels, self.splits = _read(options)
        self.options = _for_size(options, len(self.splits["train"]))
        self.tokenizer, self.vectors = run.learn_tokenizer(self.splits["train"].texts, options)
        _describe(self.labels, self.splits)

    def model(self, options: Options, dtype: str) -> "Classifier":
        from zoo.heads.sentiment.predictor import Classifier, Head

        head = Head(self.labels, options.pooling)
        return Classifier(self.tokenizer, self.encoder(options), head, dtype)

    def objective(self, model: "Classifier", options: Options) -> "Objective":
        from zoo.heads.sentiment.objective import Classification

        run.adopt_vectors(model, self.vectors)
        train, valid = self.splits["train"], self.splits["valid"]
        objective = Classification(model, train, valid, options.batch_size)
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
    train = imdb_reviews() if options.train is None else read_labelled(options.train, options)
    labels = train.classes()
    return labels, read_splits(
        train,
        options,
        read=lambda source: read_labelled(source, options, labels),
        hold_out=lambda: train.hold_out(options.valid_share, options.seed),
    )


def _describe(labels: list[str], splits: dict[str, Labelled]) -> None:
    for name, data in splits.items():
        say(f"{name:<7} {data.describe(labels)}")
    say_recurring({name: map(text_key, data.texts) for name, data in splits.items()}, "texts")
    counts = Counter(label_ids(splits["train"].labels, labels).tolist())
    shown = ", ".join(f"{label} ({counts[id_]:,})" for id_, label in enumerate(labels[:12]))
    say(f"classes {shown}" + (f" and {len(labels) - 12:,} more" if len(labels) > 12 else ""))


if __name__ == "__main__":
    main(SentimentTask)
