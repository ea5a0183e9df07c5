"""What `zoo.analysis` needs from a task to look inside its models."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import keras

from zoo.layers import Stacked
from zoo.types import Batch, Floats, Named, Tensor

Item = TypeVar("Item")


@dataclass(frozen=True)
class Example:
    """One text: the [length, …] ids that the network is given, by name, and its tokens."""

    arrays: Batch
    tokens: list[str]
    answer: Any = None


@dataclass(frozen=True)
class Passage:
    """Tokens with a value each, to be shown in colour."""

    caption: str
    tokens: list[str]
    values: list[float]
    tags: list[str] | None = None
    parts: list["Passage"] = field(default_factory=list)
    """The same tokens again, for each part of the answer."""


class Inspection(ABC):
    """A model's view of texts without labels: its own answers stand in for them."""

    stacks: dict[str, Stacked]
    shapes: dict[str, keras.KerasTensor]
    """The arrays of a batch, which are those of its examples, padded."""
    legend: str
    """What the values of a passage are."""
    strongest: float | None = None
    """The value that gets the strongest colour, if not each passage's highest."""
    joined = False
    """Whether tokens carry their own white space."""
    token_cost = 8
    """A token counts for this many of those that bound a batch in plain inference."""

    @abstractmethod
    def read_file(self, path: Path, options: Any) -> Iterable[Any]:
        """The texts of a file or folder that is no table, given the model's `input_options`."""

    @abstractmethod
    def examples(self, texts: Iterable[Any], most_tokens: int) -> list[Example]:
        """The first texts that are not empty, until they have this many tokens."""

    @abstractmethod
    def read(self, batch: Named) -> tuple[Tensor, Tensor]:
        """The loss summed over a batch, and [batch, time] values. It runs each layer once."""

    @abstractmethod
    def passage(self, example: Example, values: Floats) -> Passage:
        """An example in colour, given its row of `read`'s values."""


def first(items: Iterable[Item], tokens: Callable[[Item], Sized], most: int) -> Iterator[Item]:
    """The items that have tokens, up to the one that brings them to `most`."""
    for item in items:
        if count := len(tokens(item)):
            yield item
            if (most := most - count) <= 0:
                return
