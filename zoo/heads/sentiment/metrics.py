"""Figures for a classifier."""

import numpy as np

from zoo.data.labels import UNSEEN
from zoo.heads.metrics import macro_f1
from zoo.types import Floats, Ids, Metrics


def log_softmax(logits: Floats) -> Floats:
    """[examples, classes] logits as log-probabilities."""
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def classification_metrics(logits: Floats, targets: Ids) -> Metrics:
    """logits: [examples, classes]. targets: [examples].

    An `UNSEEN` target is a wrong answer, and has no loss.
    """
    guesses, known = logits.argmax(axis=1), targets != UNSEEN
    return {
        "loss": -float(np.mean(log_softmax(logits)[known, targets[known]], dtype=np.float64)),
        "accuracy": float(np.mean(guesses == targets)),
        "macro_f1": macro_f1(guesses, targets),
    }
