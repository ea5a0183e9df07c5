"""One cell in one direction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import keras
from keras import ops

from zoo.cells.contract import Cell, Stage
from zoo.cells.products import large_product
from zoo.layers.engine import Lookup, primitives, recur
from zoo.layers.tensors import each_step, without_padding
from zoo.layers.wrapper import Wrapper
from zoo.types import Shape, Tensor


class Unrolled(NamedTuple):
    """What `recur` was given and what it gave. `real` is the mask as [time, batch, 1] numbers."""

    stages: list[Stage]
    projected: Tensor
    start: tuple[Tensor, ...]
    updates: tuple[Tensor, ...]
    real: Tensor
    outputs: Tensor
    final: tuple[Tensor, ...]


Observer = Callable[["Recurrent", Unrolled], Unrolled]
_observer: ContextVar[Observer] = ContextVar("observer", default=lambda _, run: run)


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Shows `observer` every recurrence that this thread runs, and goes on with what it returns."""
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)


@keras.saving.register_keras_serializable("zoo")
class Recurrent(Wrapper):
    """Runs a cell over [batch, time, features] and gives every step's output.

    With `reverse` it reads from the last step to the first; outputs stay aligned with the inputs.
    `Wrapper` describes the other arguments.
    """

    def __init__(self, cell: Cell, *, reverse: bool = False, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self.reverse = reverse
        self.cell = type(cell).from_config(
            {**cell.get_config(), "name": "cell", "dtype": self.dtype_policy.name}
        )
        if any(self._rates().values()):
            self.seeds = keras.random.SeedGenerator()

    @property
    def cells(self) -> list[Cell]:
        return [self.cell]

    def output_width(self, input_width: int) -> int:
        return self.cell.units

    def build(self, sequences_shape: Shape) -> None:
        self.cell.build((sequences_shape[0], sequences_shape[-1]))

    def run(
        self,
        sequences: Tensor,
        state: list[Tensor],
        mask: Tensor,
        training: bool,
        keys: Tensor = None,
    ) -> tuple[Tensor, list[Tensor]]:
        stages = self.cell.stages()
        projected = self._projected(sequences, mask, training, keys)
        if training and self.weight_drop and self.cell.recurrent_blocks:
            stages = [
                stage._replace(
                    kernel=keras.random.dropout(stage.kernel, self.weight_drop, seed=self.seeds)
                )
                for stage in stages
            ]
        real = ops.transpose(ops.cast(mask, self.compute_dtype))[..., None]
        updates = tuple(self._update_shares(real, training) for _ in state)
        given = stages, projected, tuple(state), updates
        run = _observer.get()(self, Unrolled(*given, real, *recur(*given, self.reverse, training)))
        return ops.transpose(run.outputs * real, (1, 0, 2)), list(run.final)

    def _projected(self, sequences: Tensor, mask: Tensor, training: bool, keys: Tensor) -> Tensor:
        """[time, batch, blocks * units], or a `Lookup` of that."""
        if keys is not None and not training and hasattr(primitives, "representatives"):
            chosen, places = primitives.representatives(keys)
            rows = ops.take(ops.reshape(sequences, (-1, sequences.shape[-1])), chosen, axis=0)
            rows = without_padding(rows, ops.take(ops.ravel(mask), chosen))
            return Lookup(self.cell.project(rows), ops.transpose(places))
        inputs = ops.transpose(without_padding(sequences, mask), (1, 0, 2))
        if training and self.dropout:
            inputs *= self._kept(ops.shape(inputs)[1:], self.dropout) / (1 - self.dropout)
        multiply = large_product if training else ops.matmul
        return each_step(lambda rows: self.cell.project(rows, multiply), inputs)

    def _update_shares(self, real: Tensor, training: bool) -> Tensor:
        """How much of its change a unit takes at each step; zoneout's mean when not training."""
        if not self.zoneout:
            return real
        if not training:
            return real * (1 - self.zoneout)
        return real * self._kept((*ops.shape(real)[:2], self.cell.units), self.zoneout)

    def _kept(self, shape: Shape, rate: float) -> Tensor:
        draws = keras.random.uniform(shape, dtype="float32", seed=self.seeds)
        return ops.cast(draws >= rate, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "reverse": self.reverse}
