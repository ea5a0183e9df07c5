"""Figures for a tagger."""

from collections import Counter, defaultdict
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from zoo.data.schemes import spans
from zoo.data.tagged import Tagged
from zoo.heads.metrics import macro_f1
from zoo.heads.tagging.tagset import Sentences, TagSet
from zoo.types import Metrics, overall


def tagging_metrics(
    tagset: TagSet, guesses: Sentences, gold: Sentences, is_known: NDArray[np.bool_] | None = None
) -> Metrics:
    """Span figures, or for plain tags macro-F1, and accuracy.

    `is_known` says for each token whether training saw its word. A tag that it did not see is a
    wrong answer.
    """
    ids: dict[str, int] = defaultdict(lambda: len(ids))
    found, wanted = (
        np.fromiter(map(ids.__getitem__, chain.from_iterable(tags)), np.int32)
        for tags in (guesses, map(tagset.in_scheme, gold))
    )
    is_right = found == wanted
    metrics = {"accuracy": float(np.mean(is_right))}
    if tagset.scheme != "plain":
        return metrics | span_metrics(guesses, gold)
    groups = {} if is_known is None else {"known": is_known, "unseen": ~is_known}
    for name, members in groups.items():
        if members.any():
            metrics[f"{name}_accuracy"] = float(np.mean(is_right[members]))
    return metrics | {"macro_f1": macro_f1(found, wanted)}


def span_counts(guesses: Sentences, gold: Sentences) -> tuple[Counter[str], ...]:
    """The number of gold, found and correct spans of each type. Correct is exactly the same."""
    wanted, found = (
        {(index, *span) for index, tags in enumerate(sentences) for span in spans(tags)}
        for sentences in (gold, guesses)
    )
    return tuple(Counter(span[-1] for span in each) for each in (wanted, found, wanted & found))


def span_metrics(guesses: Sentences, gold: Sentences) -> Metrics:
    """Precision, recall and F1 over all spans, and those and the number of spans for each type."""
    counts = span_counts(guesses, gold)
    metrics = _rates(*(count.total() for count in counts))
    for type_ in sorted(filter(None, counts[0] | counts[1])):
        own = _rates(*(count[type_] for count in counts)) | {"support": counts[0][type_]}
        metrics |= {f"{name}/{type_}": value for name, value in own.items()}
    return metrics


def _rates(gold: int, found: int, correct: int) -> Metrics:
    return {
        "precision": correct / max(found, 1),
        "recall": correct / max(gold, 1),
        "f1": 2 * correct / max(gold + found, 1),
    }


def baseline_metrics(tagset: TagSet, train: Tagged, held_out: Tagged) -> Metrics:
    """The figures of giving each word its most frequent training tag, or else that of all words."""
    words, tags = (chain.from_iterable(part) for part in (train.tokens, train.tags))
    pairs = Counter(zip(words, tags, strict=True))
    best = {word: tag for (word, tag), _ in reversed(pairs.most_common())}
    [(other, _)] = Counter(chain.from_iterable(train.tags)).most_common(1)
    guesses = [[best.get(word, other) for word in sentence] for sentence in held_out.tokens]
    return overall(tagging_metrics(tagset, guesses, held_out.tags))
