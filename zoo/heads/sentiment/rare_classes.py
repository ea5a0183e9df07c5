"""Keeping rare classes from vanishing.

A network soon learns its few examples of a rare class by heart. On new text it still ranks that
class sensibly, but never puts it first, and weighting the loss does not change that. So the class's
bias is raised until it is predicted as often as it occurs in the validation data.
"""

import numpy as np
from numpy.typing import NDArray

from zoo.types import Floats, Ids


def bias_offsets(logits: Floats, targets: Ids, train_counts: NDArray[np.intp]) -> Floats:
    """[classes] amounts to add to the validation `logits`, [examples, classes].

    They are zero but for classes with under half of an equal share of the training data.
    """
    offsets = np.zeros(len(train_counts), np.float32)
    second, first = np.sort(logits, axis=1)[:, -2:].T
    for rare in np.flatnonzero(train_counts < train_counts.mean() / 2):
        wanted = np.count_nonzero(targets == rare)
        if 0 < wanted < len(targets):
            own = logits[:, rare]
            shortfalls = np.sort(np.where(own == first, second, first) - own)
            offsets[rare] = max(shortfalls[wanted - 1 : wanted + 1].mean(), 0)
    return offsets
