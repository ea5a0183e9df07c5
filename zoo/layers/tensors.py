"""Small operations on [batch, time, features] tensors that several layers share."""

from collections.abc import Callable
from functools import partial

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


def times(kernel: Tensor, values: Tensor) -> Tensor:
    """[…, features] values times a [features, size] weight."""
    return each_step(partial(ops.matmul, x2=ops.cast(kernel, values.dtype)), values)


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Float32 weights along the last axis: zero where masked, even if that is everywhere."""
    # Written out, since ops.softmax warns when there is only one step.
    scores = ops.where(mask, ops.cast(scores, "float32"), -1e30)
    weights = ops.exp(scores - ops.stop_gradient(ops.max(scores, axis=-1, keepdims=True)))
    return weights * (ops.cast(mask, "float32") / ops.sum(weights, axis=-1, keepdims=True))
