"""Which tokens get an id."""

from collections import Counter

PAD, UNKNOWN = 0, 1
SPECIAL_COUNT = 2
"""Special tokens have ids but no spelling, so no text can pass for one."""


def most_frequent(counts: Counter[str], size: int) -> list[str]:
    """The `size` most frequent tokens. Ties go by spelling, so that row order does not matter."""
    return sorted(counts, key=lambda token: (-counts[token], token))[:size]
