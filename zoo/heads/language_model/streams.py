"""A corpus as one array of ids, and the ways in which training and evaluation walk along it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import END
from zoo.types import Ids

Stream: TypeAlias = NDArray[np.integer[Any]]
"""`END`, then each text followed by `END`. All but the first are tokens to predict."""

SEGMENT, LEAD_IN = 2048, 128
_COUNTED_AT_A_TIME = 2**20


def to_stream(tokenizer: Tokenizer, texts: Iterable[str]) -> Stream:
    """In the narrowest type that holds the ids."""

    def ids() -> Iterator[int]:
        yield END
        for text in texts:
            yield from tokenizer.all_ids(text)
            # Where a line break is the end token, the text may have its own.
            if list(islice(tokenizer.all_ids(text[text.rfind("\n") :]), 2)) != [END]:
                yield END

    return np.fromiter(ids(), np.min_scalar_type(tokenizer.size))


def token_counts(stream: Stream, vocab_size: int) -> NDArray[np.intp]:
    """In parts, since NumPy widens what it counts to eight bytes a token."""
    parts = np.split(stream[1:], range(_COUNTED_AT_A_TIME, len(stream), _COUNTED_AT_A_TIME))
    return sum((np.bincount(part, minlength=vocab_size) for part in parts), np.zeros(1, np.intp))


def lane_windows(stream: Stream, lanes: int, width: int, offset: int) -> Iterator[Ids]:
    """One pass of [lanes, width + 1] ids, in which each row goes on from where it last ended.

    The lanes start evenly spaced from `offset`. The stream is a ring, so none needs padding.
    """
    tokens = len(stream) - 1
    places = offset + np.arange(lanes)[:, None] * tokens // lanes + np.arange(width + 1)
    for start in range(0, -(-tokens // lanes), width):
        yield stream[(places + start) % tokens].astype(np.int32)


def segments(stream: Stream, length: int = SEGMENT) -> list[tuple[Stream, int]]:
    """Stretches that can be scored side by side, and how many of its last tokens each scores.

    Together they score every token once. Each starts early, to have a state when its turn comes.
    """
    return [
        (
            stream[max(start - LEAD_IN, 0) : start + length + 1],
            min(length, len(stream) - 1 - start),
        )
        for start in range(0, len(stream) - 1, length)
    ]
