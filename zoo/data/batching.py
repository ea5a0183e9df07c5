"""Batches of like length, so that little time goes on padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from zoo.types import Ids

Indices = NDArray[np.intp]

TOKENS_PER_BATCH = 32_768
"""Bounds the memory of inference, however the lengths are mixed."""

ROWS_PER_BATCH = 256
_ROWS_IN_A_STEP = 32
"""A turn of the loop costs about as much as this many rows."""
_POOL_BATCHES = 100
_GROUP_SIZE = 4096

Item = TypeVar("Item")


def training_batches(lengths: Indices, size: int, random: np.random.Generator) -> list[Indices]:
    """One epoch: every index once, in `ceil(len(lengths) / size)` batches in random order.

    Lengths are sorted within random pools, so that a text meets other texts each epoch.
    """
    order, pool = random.permutation(len(lengths)), size * _POOL_BATCHES
    batches = []
    for members in np.split(order, range(pool, len(order), pool)):
        members = members[np.argsort(lengths[members], kind="stable")]
        batches += np.split(members, range(size, len(members), size))
    return [batches[index] for index in random.permutation(len(batches))]


def inference_batches(lengths: Sequence[int] | Indices) -> Iterator[Indices]:
    """Every index once, longest first, in batches within the limits on tokens and rows."""
    if len(lengths) == 1:  # planning would slow a short text
        yield np.zeros(1, np.intp)
        return
    rest = np.argsort(lengths, kind="stable")[::-1]
    sizes = np.maximum(lengths, 1)[rest]
    while len(rest):
        fitting = sizes[: min(max(TOKENS_PER_BATCH // sizes[0], 1), ROWS_PER_BATCH)]
        rows = 1 + np.argmax(efficiency(np.arange(1, len(fitting) + 1), np.cumsum(fitting)))
        yield rest[:rows]
        rest, sizes = rest[rows:], sizes[rows:]


def efficiency(rows: Any, tokens: Any) -> Any:
    """Of a batch, given its longest text: more rows share each step's cost, but add padding."""
    return tokens / (rows + _ROWS_IN_A_STEP)


def groups(items: Iterable[Item]) -> Iterator[list[Item]]:
    """A stream in lists that are long enough to sort into batches, and short enough to hold."""
    rest = iter(items)
    while group := list(islice(rest, _GROUP_SIZE)):
        yield group


def pad(sequences: Sequence[NDArray[np.integer[Any]]], rows: int, steps: int) -> Ids:
    """[rows, steps, …] ids, with zeros after each sequence and in the rows that are left over."""
    batch = np.zeros((rows, steps, *sequences[0].shape[1:]), np.int32)
    for row, ids in zip(batch, sequences, strict=False):
        row[: len(ids)] = ids
    return batch
