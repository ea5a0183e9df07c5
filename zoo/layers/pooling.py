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
            pooled.append(_weighted(clean, _evenly(real, axis=1)))
        if self.kind in ("max", "concat"):
            highest = ops.max(without_padding(sequences, mask, float("-inf")), axis=1)
            pooled.append(
                ops.where(ops.any(mask, 1, keepdims=True), highest, ops.zeros_like(highest))
            )
        if self.kind == "attention":
            pooled.append(_weighted(clean, self._attention(clean, mask)))
        return ops.concatenate(pooled, axis=-1)

    def shares(self, sequences: Tensor, mask: Tensor, both_ends: bool = False) -> Tensor:
        """[batch, time]: how much of the pooled vector each step gives. A row's add up to 1.

        With `both_ends`, half of `last` comes from the first step.
        """
        if self.kind == "attention":
            return self._attention(without_padding(sequences, mask), mask)
        real, lowered = ops.cast(mask, "float32"), without_padding(sequences, mask, float("-inf"))
        is_highest = ops.cast(lowered == ops.max(lowered, axis=1, keepdims=True), "float32")
        first = ops.flip(_last_step(ops.flip(real, 1)), 1)
        shares = {
            "last": (_last_step(real) + first) / 2 if both_ends else _last_step(real),
            "mean": _evenly(real, axis=1),
            "max": ops.mean(_evenly(is_highest, axis=1), axis=2) * real,
        }
        return sum(shares.values()) / 3 if self.kind == "concat" else shares[self.kind]

    def _attention(self, clean: Tensor, mask: Tensor) -> Tensor:
        return masked_softmax(ops.sum(clean * self.query, axis=-1), mask)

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


def _evenly(marks: Tensor, axis: int) -> Tensor:
    """Ones and zeros, with the ones sharing a total of 1."""
    return marks / ops.maximum(ops.sum(marks, axis, keepdims=True), 1)


def _weighted(sequences: Tensor, weights: Tensor) -> Tensor:
    """The sum over time under [batch, time] weights."""
    return ops.squeeze(ops.matmul(ops.cast(weights, sequences.dtype)[:, None], sequences), axis=1)
