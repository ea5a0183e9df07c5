"""Figures for a classifier."""

import numpy as np

from zoo.data.labels import UNSEEN
from zoo.types import Floats, Ids, Metrics


def log_softmax(logits: Floats) -> Floats:
    """[examples, classes] logits as log-probabilities."""
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def classification_metrics(logits: Floats, targets: Ids) -> Metrics:
    """logits: [examples, classes]. targets: [examples].

    An `UNSEEN` target is a wrong answer, and has no loss. Macro-F1 averages over the classes that
    are in the targets or were predicted.
    """
    guesses, known = logits.argmax(axis=1), targets != UNSEEN
    f1 = [
        2 * np.sum((guesses == c) & (targets == c)) / (np.sum(guesses == c) + np.sum(targets == c))
        for c in np.union1d(guesses, targets)
    ]
    return {
        "loss": -float(np.mean(log_softmax(logits)[known, targets[known]], dtype=np.float64)),
        "accuracy": float(np.mean(guesses == targets)),
        "macro_f1": float(np.mean(f1)),
    }
