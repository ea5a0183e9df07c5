"""What the training loop needs from a task."""

from collections.abc import Iterator
from typing import Protocol

import keras
import numpy as np

from zoo.layers import Embedding
from zoo.types import Batch, Metrics, Tensor, Tree


class Objective(Protocol):
    """A model together with the data and the loss that train it."""

    model: keras.Model
    shapes: dict[str, keras.KerasTensor]
    """The arrays of a batch, with None for the axes that vary."""
    embeddings: dict[str, Embedding]
    """The layers that the loss calls once each, by the name of the array that it gives them."""
    lookups: dict[str, Embedding]
    """Further arrays of ids, for each of which the loss finds a table's rows in NAME_rows."""
    shared: tuple[str, ...]
    """The arrays that do not have a row for each example."""
    is_divisible: bool
    """Whether the halves of a batch should run side by side. Their losses must add up."""
    initial_state: Batch
    """Arrays that each step receives in its batch, and hands on to the next."""
    steps_per_epoch: int
    default_epochs: int

    def epoch(self, random: np.random.Generator) -> Iterator[tuple[Batch, int]]:
        """One pass over the data: each batch, with the number of real tokens in it."""

    def loss(self, batch: Tree) -> tuple[Tensor, dict[str, Tensor]]:
        """The training loss of a batch of tensors, a float32 scalar, and the state to hand on."""

    def validate(self) -> Metrics:
        """The model's figures on the validation data."""

    def merit(self, metrics: Metrics) -> tuple[float, ...]:
        """Higher for the better of two validations."""

    def finish(self) -> None:
        """Makes any last change to the weights, once the best ones are back in the model."""
