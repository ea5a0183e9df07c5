"""Small operations on [batch, time, features] tensors that several layers share."""

from collections.abc import Callable

from keras import ops

from zoo.types import Tensor


def real_steps(sequences: Tensor, *masks: Tensor | None) -> Tensor:
    """[batch, time] booleans: the first mask that is given, or all true."""
    for mask in masks:
        if mask is not None:
            return ops.cast(mask, "bool")
    return ops.ones(ops.shape(sequences)[:2], "bool")


def without_padding(sequences: Tensor, mask: Tensor, fill: float = 0.0) -> Tensor:
    """Overwrites padded steps. It selects, since multiplying would let a NaN through."""
    return ops.where(mask[..., None], sequences, ops.convert_to_tensor(fill, sequences.dtype))


def each_step(function: Callable[[Tensor], Tensor], sequences: Tensor) -> Tensor:
    """Applies a function of [rows, features] to all steps at once: one product, not a batch."""
    *leading, features = ops.shape(sequences)
    rows = function(ops.reshape(sequences, (-1, features)))
    return ops.reshape(rows, (*leading, rows.shape[-1]))
