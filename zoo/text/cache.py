"""Remembering what was worked out for a word."""

from collections.abc import Callable
from typing import TypeVar

from zoo.text.words import MAX_WORD_LENGTH

_ENTRIES = 2**17

Value = TypeVar("Value")


class BoundedCache(dict[str, Value]):
    """Bounded in bytes, unlike `lru_cache`: in a script without spaces, a key is a whole text."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> Value:
        value = self._compute(key)
        if len(key) <= MAX_WORD_LENGTH and len(self) < _ENTRIES:
            self[key] = value
        return value
