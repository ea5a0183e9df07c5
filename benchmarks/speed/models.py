"""The benchmarks' texts, and the models that are made for them."""

import re
from functools import cache
from typing import NamedTuple

from tasks.compare import TASKS
from zoo.console import muted
from zoo.data.pronunciations import cmu_entries
from zoo.data.restoration import restoration_examples
from zoo.data.reviews import imdb_reviews
from zoo.serving import folder
from zoo.training import run


class Shape(NamedTuple):
    """What a peer needs to build the same network."""

    task: str
    cell: str
    layers: int
    units: int
    bidirectional: bool
    size: int
    """Of a token's vector."""
    vocabulary: int
    outputs: int
    """Classes, tags or target tokens."""


@cache
def documents():
    """2,500 (review, label) pairs."""
    reviews = imdb_reviews()
    return list(zip(reviews.texts, reviews.labels, strict=True))[::10]


@cache
def sentences():
    """10,000 (sentence, label) pairs, cut from the reviews."""
    cut = re.compile(r"(?<=[.?!]) +|<br />").split
    found = [(own, label) for text, label in documents() for own in cut(text) if 9 < len(own) < 400]
    return found[::2][:10_000]


def _spans():
    """The sentences, with their capitalised words and their punctuation as six kinds of span."""
    examples = restoration_examples(dict(sentences()), "").examples
    return [(own.tokens, [_span_tag(tag) for tag in own.tags]) for own in examples]


def _span_tag(tag):
    kind = tag[5:] if tag[5:] in (",", ".", "?") else tag[:5]
    return "O" if kind == "lower" else f"B-{kind}"


DATA = {
    "sentences": sentences,
    "documents": documents,
    "spans": _spans,
    "text": lambda: ["\n".join(dict(documents()[::3]))],
    "words": lambda: cmu_entries()[::5],
    "reversals": lambda: [(own, " ".join(own.split()[::-1])) for own, _ in sentences()],
}


def prepared(name, data, **given):
    """An untrained model without dropout, its objective, its options and its `Shape`."""
    kind = TASKS[name]
    plain = {"dropout": 0, "token_dropout": 0, "adversarial": 0}
    with muted():
        task = kind(kind.options_type(train=DATA[data](), **plain | given))
        model = task.model(options := task.options, run.start(options))
        objective = task.objective(model, options)
    sizes = model.encoder.embedding.size, model.tokenizer.size, model.keras_model.output.shape[-1]
    shape = Shape(name, options.cell, options.layers, options.units, options.bidirectional, *sizes)
    return model, objective, options, shape


def saved(model, out):
    """The folder, with the model in it."""
    folder.save(model, out)
    return out


def exported(model, out):
    """The signatures of the model's export, loaded as a client of TensorFlow would."""
    import tensorflow as tf

    from zoo.serving.export import export

    return tf.saved_model.load(str(export(model, out)))
