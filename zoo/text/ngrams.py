"""Ids for frequent runs of tokens, whose vectors are added to that of the run's last token.

A recurrent layer is slow to learn that two or three characters together mean something new. With a
vector of its own for such a run, the model starts where a linear model on n-grams does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zoo.text.vocabulary import PAD, UNKNOWN
from zoo.types import Ids

KEY_BASE = 2**32
"""An n-gram's key is `id of all but its last token * KEY_BASE + id of its last token`."""


@dataclass(frozen=True)
class NGramConfig:
    """The longest run, and the two parts of each known n-gram's key, in the order of ids."""

    longest: int
    pairs: list[tuple[int, int]]


class NGrams:
    """Looks up the n-grams that end at each token. Their ids start at `first_id`."""

    def __init__(self, config: NGramConfig, first_id: int) -> None:
        self.longest = config.longest
        keys = np.array(config.pairs, np.int64).reshape(-1, 2) @ [KEY_BASE, 1]
        order = np.argsort(keys)
        # A last entry above every key, so that a search always lands on one.
        self.keys = np.append(keys[order], np.iinfo(np.int64).max)
        self.ids = np.append(first_id + order, UNKNOWN).astype(np.int32)

    def __call__(self, tokens: Ids) -> Ids:
        """[length] token ids to [length, longest]: the token, its bigram, its trigram, …

        The start of the text counts as one token, and runs reach back no further. Padding stands
        for it, and stays padding.
        """
        columns = [tokens]
        for _ in range(1, self.longest):
            keys = _keys(columns[-1], tokens)
            places = np.searchsorted(self.keys, keys)
            found = np.where(self.keys[places] == keys, self.ids[places], UNKNOWN)
            columns.append(found * (tokens != PAD))
        return np.stack(columns, axis=-1, dtype=np.int32)


def learn_ngrams(sequences: Sequence[Ids], longest: int, count: int, first_id: int) -> NGramConfig:
    """At most `count` n-grams that occur more than once, shared evenly between their lengths."""
    tokens = np.concatenate([np.append(PAD, ids) for ids in sequences]).astype(np.int32)
    pairs: list[tuple[int, int]] = []
    for length in range(2, longest + 1):
        shorter = NGrams(NGramConfig(length - 1, pairs), first_id)(tokens)[:, -1]
        keys = _keys(shorter, tokens)
        keys = keys[(tokens > UNKNOWN) & (keys // KEY_BASE != UNKNOWN)]
        if length > 2:
            keys = keys[keys // KEY_BASE != PAD]  # at the start of a text, the bigram says it all
        keys, counts = np.unique(keys, return_counts=True)
        room = min((count - len(pairs)) // (longest - length + 1), np.count_nonzero(counts > 1))
        chosen = keys[np.argsort(-counts, kind="stable")[:room]]
        pairs += [divmod(key, KEY_BASE) for key in chosen.tolist()]
    return NGramConfig(longest, pairs)


def _keys(shorter: Ids, tokens: Ids) -> NDArray[np.int64]:
    return np.append(PAD, shorter)[:-1].astype(np.int64) * KEY_BASE + tokens
