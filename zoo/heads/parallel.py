"""Running independent batches on cores of their own."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from zoo import runtime

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with as many calls at a time as the backend has room for."""
    if len(items := list(items)) < 2:  # starting a thread would slow a short text
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(runtime.backend().side_by_side())
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for them all
