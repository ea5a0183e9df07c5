"""From a sequence to one vector, over real steps only."""

from typing import Any

import keras
from keras import ops

from zoo.layers.tensors import masked_softmax, real_steps, without_padding
from zoo.types import PoolingKind, Shape, Tensor, one_of


@keras.saving.register_keras_serializable("zoo")
class Pooling(keras.layers.Layer):
    """[batch, time, features] to [batch, features]. A row with no real step gives zeros.

    Args:
        kind: last, mean, max, attention (a softmax over time of one learned score for each step),
            or concat (last, mean and max side by side).
    """

    def __init__(self, kind: PoolingKind = "max", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind = one_of("pooling", kind, PoolingKind)

    def build(self, sequences_shape: Shape) -> None:
        if self.kind == "attention":
            # Zeros, so that attention starts as the mean.
            self.query = self.add_weight(
                name="query", shape=(sequences_shape[-1],), initializer="zeros"
            )

    def call(
        self,
        sequences: Tensor,
        mask: Tensor | None = None,
        last: Tensor | None = None,
        sequences_mask: Tensor | None = None,
    ) -> Tensor:
        """mask: [batch, time]. last: [batch, any width], used in place of the last real step.

        A bidirectional encoder passes `last`, since its backward half ends at the first step.
        """
        mask = real_steps(sequences, mask, sequences_mask)
        clean = without_padding(sequences, mask)
        real = ops.cast(mask, "float32")
        pooled = []
        if self.kind in ("last", "concat"):
            pooled.append(_weighted(clean, _last_step(real)) if last is None else last)
        if self.kind in ("mean", "concat"):
            pooled.append(_weighted(clean, real / ops.maximum(ops.sum(real, 1, keepdims=True), 1)))
        if self.kind in ("max", "concat"):
            highest = ops.max(without_padding(sequences, mask, float("-inf")), axis=1)
            pooled.append(
                ops.where(ops.any(mask, 1, keepdims=True), highest, ops.zeros_like(highest))
            )
        if self.kind == "attention":
            weights = masked_softmax(ops.sum(clean * self.query, axis=-1), mask)
            pooled.append(_weighted(clean, weights))
        return ops.concatenate(pooled, axis=-1)

    def compute_output_shape(self, sequences_shape: Any, last_shape: Any = None) -> Shape:
        batch, _, width = sequences_shape
        last_width = (last_shape or sequences_shape)[-1]
        widths = {"last": last_width, "concat": last_width + 2 * width}
        return batch, widths.get(self.kind, width)

    def compute_mask(self, sequences: Tensor, mask: Tensor | None) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "kind": self.kind}


def _last_step(real: Tensor) -> Tensor:
    """One at each row's last real step, and zero elsewhere."""
    is_last = ops.equal(ops.cumsum(real, axis=1), ops.sum(real, axis=1, keepdims=True))
    return real * ops.cast(is_last, real.dtype)


def _weighted(sequences: Tensor, weights: Tensor) -> Tensor:
    """The sum over time under [batch, time] weights."""
    return ops.squeeze(ops.matmul(ops.cast(weights, sequences.dtype)[:, None], sequences), axis=1)
