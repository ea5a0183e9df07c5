"""AdamW with global-norm clipping, and its learning-rate schedules."""

import math
from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from zoo import runtime
from zoo.layers import Embedding
from zoo.options import TrainingOptions
from zoo.types import Tensor

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = _CONSTANTS = 0.9, 0.999, 1e-8
_WARM_UP_SHARE = 0.05

Slots = Sequence[keras.Variable]
"""A weight, and the running means of its gradient and of the gradient's square."""


def learning_rate(options: TrainingOptions, step: int, steps: int) -> float:
    """The rate of step 1 to `steps`: a linear rise to the peak, then the schedule."""
    warm_up = math.ceil(_WARM_UP_SHARE * steps)
    if step <= warm_up:
        return options.learning_rate * step / warm_up
    done = (step - warm_up) / (steps - warm_up + 1)
    shares = {"linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2, "constant": 1.0}
    return options.learning_rate * shares[options.schedule]


class AdamW:
    """Updates `dense` weights whole, and the rows of `embeddings` that were used; all decay."""

    def __init__(
        self,
        dense: Sequence[keras.Variable],
        embeddings: Sequence[Embedding],
        options: TrainingOptions,
    ) -> None:
        self._backend, self._options = runtime.backend(), options
        self._dense, self._tables = (
            [(weight, _zeros(weight.shape), _zeros(weight.shape)) for weight in weights]
            for weights in (dense, [embedding.table for embedding in embeddings])
        )
        self._free = [
            (np.arange(own.size) < own.size - own.fixed_columns).astype(np.float32)
            if own.fixed_columns
            else 1.0
            for own in embeddings
        ]
        self._steps = _zeros(())
        moments = [moment for slots in self._dense + self._tables for moment in slots[1:]]
        self.variables = [self._steps, *moments]

    def apply(
        self, rate: Tensor, gradients: Sequence[Tensor], rows: Sequence[tuple[Tensor, Tensor]]
    ) -> Tensor:
        """Takes one step, and returns the global norm of the gradient before clipping.

        `rows` has, for each table, [rows] distinct ids and the [rows, size] gradient at those ids.
        """
        norm = ops.sqrt(sum(ops.sum(ops.square(g)) for g in (*gradients, *(g for _, g in rows))))
        limit = self._options.clip_norm
        scale = limit / ops.maximum(norm, limit) if limit else ops.ones(())
        steps = self._steps + 1
        self._steps.assign(steps)
        debiasing = ops.sqrt(1 - _SQUARE_DECAY**steps) / (1 - _MEAN_DECAY**steps)
        for slots, gradient in zip(self._dense, gradients, strict=True):
            self._decay(slots[0], rate)
            self._update(slots, scale * gradient, rate * debiasing)
        rate = rate * self._options.embedding_rate
        for slots, free, (ids, slope) in zip(self._tables, self._free, rows, strict=True):
            gradient = slope * free
            self._decay(slots[0], rate * free)
            if self._options.dense_updates:
                whole = ops.segment_sum(scale * gradient, ids, slots[0].shape[0])
                self._update(slots, whole, rate * debiasing)
            else:
                self._update_rows(slots, ids, scale * gradient, rate * debiasing)
        return norm

    def _decay(self, weight: keras.Variable, rate: Tensor) -> None:
        if self._options.weight_decay and len(weight.shape) > 1:
            weight.assign(weight.value * (1 - rate * self._options.weight_decay))

    def _update(self, slots: Slots, gradient: Tensor, step_size: Tensor) -> None:
        if self._backend.fused_adam:
            self._backend.fused_adam(slots, gradient, step_size, _CONSTANTS)
            return
        weight, mean, square = (variable.value for variable in slots)
        values = _adam(weight, mean, square, gradient, step_size)
        for variable, value in zip(slots, values, strict=True):
            variable.assign(value)

    def _update_rows(self, slots: Slots, ids: Tensor, gradient: Tensor, step_size: Tensor) -> None:
        weight, mean, square = (self._backend.read_rows(variable, ids) for variable in slots)
        values = _adam(weight, mean, square, gradient, step_size)
        for variable, value in zip(slots, values, strict=True):
            self._backend.write_rows(variable, ids, value)


def _adam(
    weight: Tensor, mean: Tensor, square: Tensor, gradient: Tensor, step_size: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The values of `Slots`, a step later."""
    mean = _MEAN_DECAY * mean + (1 - _MEAN_DECAY) * gradient
    square = _SQUARE_DECAY * square + (1 - _SQUARE_DECAY) * ops.square(gradient)
    return weight - step_size * mean / (ops.sqrt(square) + _EPSILON), mean, square


def _zeros(shape: tuple[int, ...]) -> keras.Variable:
    return keras.Variable("zeros", shape, "float32", trainable=False, autocast=False)
