"""Which tokens get an id."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

PAD, UNKNOWN = 0, 1
SPECIAL_COUNT = 2
"""Special tokens have ids but no spelling, so no text can pass for one."""

END = 2
"""In a verbatim tokenizer, the id that ends a text and begins the next."""


def most_frequent(counts: Counter[str], size: int) -> list[str]:
    """The `size` most frequent tokens. Ties go by spelling, so that row order does not matter."""
    return sorted(counts, key=lambda token: (-counts[token], token))[:size]


def unknown_rate(sequences: Iterable[NDArray[Any]]) -> float:
    """The share of tokens outside the vocabulary, in [length] or [length, n-grams] ids."""
    tokens = np.concatenate([ids if ids.ndim == 1 else ids[:, 0] for ids in sequences])
    return int(np.count_nonzero(tokens == UNKNOWN)) / max(len(tokens), 1)
