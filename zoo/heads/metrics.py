"""Figures that several tasks report."""

import numpy as np

from zoo.types import Ids


def macro_f1(guesses: Ids, targets: Ids) -> float:
    """The mean F1 of the classes that are in the targets or were guessed."""
    classes, totals = np.unique(np.concatenate([guesses, targets]), return_counts=True)
    right = np.searchsorted(classes, targets[guesses == targets])
    return float(np.mean(2 * np.bincount(right, minlength=len(classes)) / totals))
