"""The n-gram model that a recurrent one has to beat: interpolated, modified Kneser-Ney.

It follows Chen and Goodman (1998), with three discounts for each order and no pruning.
"""

import numpy as np


def log_probabilities(train, held_out, vocab_size, order=5):
    """For each order from 1 to `order`: the log-probability of each held-out id but the first.

    Both are streams of ids. Contexts run across end tokens, as a recurrent model's do.
    """
    ids = np.concatenate([train, held_out]).astype(np.int64)
    places, start = np.arange(len(ids)), len(train)
    # How many tokens of its own stream end at each place.
    lengths = 1 + np.where(places < start, places, places - start)
    lower, models = np.full(len(held_out) - 1, 1 / vocab_size), []
    contexts = np.zeros_like(ids)
    grams = _numbered(contexts, ids, lengths >= 1)
    for n in range(1, order + 1):
        longer = _numbered(np.roll(grams, 1), ids, lengths > n)
        seen = np.arange(n - 1, start)
        # Below the top order, a gram counts once for each different token that came before it.
        firsts = seen[1:][np.unique(longer[seen[1:]], return_index=True)[1]]
        asked = grams[start + 1 :], contexts[start + 1 :]
        top, lower = (
            _interpolated(grams[counted], contexts[counted], *asked, lower, size=len(ids) + 1)
            for counted in (seen, firsts)
        )
        models.append(np.log(top))
        contexts, grams = np.where(lengths > n, np.roll(grams, 1), 0), longer
    return models


def _numbered(contexts, ids, is_whole):
    """A number from 1 for each distinct (context, id) pair, and 0 for a context cut short."""
    numbers = np.unique(contexts * (ids.max() + 1) + ids, return_inverse=True)[1]
    return np.where(is_whole, numbers + 1, 0)


def _interpolated(grams, contexts, asked_grams, asked_contexts, lower, size):
    counts = np.bincount(grams, minlength=size)
    discounts = _discounts(counts)[np.minimum(counts, 3)]
    totals = np.bincount(contexts, minlength=size)[asked_contexts]
    freed = np.bincount(contexts, discounts[grams] / counts[grams], size)[asked_contexts]
    own = (counts - discounts)[asked_grams]
    return np.where(totals > 0, (own + freed * lower) / np.maximum(totals, 1), lower)


def _discounts(counts):
    """For counts of 0, 1, 2, and 3 or more. Too few rare grams to estimate one give 0.75."""
    rare, k = np.bincount(np.minimum(counts, 5), minlength=6)[1:5], np.arange(1, 4)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimates = k - (k + 1) * rare[0] / (rare[0] + 2 * rare[1]) * rare[1:] / rare[:-1]
    return np.append(0, np.where((estimates > 0) & (estimates < k), estimates, 0.75))
