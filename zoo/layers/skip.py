"""Skip connections between the layers of a stack."""

from typing import Any

import keras
from keras import ops

from zoo.layers.tensors import times, without_padding
from zoo.types import SkipKind, Tensor, one_of


class Skip(keras.layers.Layer):
    """Combines a layer's input x and output y, both [batch, time, features].

    none: y. residual: y + x. highway: t·y + (1 − t)·x with t = σ(Wx + b). dense: x and y side by
    side. Where x must be as wide as y and is not, it goes through a learned projection.
    """

    def __init__(self, kind: SkipKind, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind = one_of("skip", kind, SkipKind)
        self.projection = None

    def output_width(self, input_width: int, layer_width: int) -> int:
        """The width of the result, given those of x and y."""
        return input_width + layer_width if self.kind == "dense" else layer_width

    def build(self, widths: tuple[int, int]) -> None:
        """widths: those of x and y."""
        if self.kind in ("residual", "highway") and widths[0] != widths[1]:
            self.projection = self.add_weight(name="projection", shape=widths)
        if self.kind == "highway":
            self.gate_kernel = self.add_weight(name="gate_kernel", shape=widths)
            self.gate_bias = self.add_weight(
                name="gate_bias", shape=widths[1:], initializer="zeros"
            )

    def combine(self, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        """Padded steps, which are zero in y, are zero in the result."""
        if self.kind == "none":
            return y
        x = without_padding(x, mask)
        if self.kind == "dense":
            return ops.concatenate([x, y], axis=-1)
        carried = x if self.projection is None else times(self.projection, x)
        if self.kind == "residual":
            return y + carried
        transform = ops.sigmoid(times(self.gate_kernel, x) + ops.cast(self.gate_bias, x.dtype))
        return carried + transform * (y - carried)
