"""What a cell declares, and the weights and products that follow from it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import MappingProxyType, SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import keras
import numpy as np
from keras import ops

from zoo.cells.products import Multiply
from zoo.types import Shape, Tensor


class Blocks(SimpleNamespace):
    """A projection cut into its named blocks, each [batch, units]."""


class Params(SimpleNamespace):
    """A cell's pointwise parameters by name, each [units]."""


class State(NamedTuple):
    """The state of a cell that remembers only its output, [batch, units]."""

    output: Tensor


class Step(NamedTuple):
    """A step's new state. Its gates, and the share of the old state it kept, are for inspection."""

    state: Any
    gates: Mapping[str, Tensor] = MappingProxyType({})
    keep: Tensor | None = None


StepFunction = Callable[[Blocks, Blocks, Any, Params], Step]


class Stage(NamedTuple):
    """One recurrent product, `state.output @ kernel + bias`, and the pointwise step after it.

    `apply(projected, product, state, params)` gives a `Step` and reads no weight but `params`.
    With `adds_input`, the product has the projected input added to it, and `apply` needs no other.
    """

    apply: Callable[..., Step]
    kernel: Tensor | None
    bias: Tensor | None
    params: dict[str, Tensor]
    adds_input: bool
    multiply: Multiply = ops.matmul


class _AlreadyAdded:
    """An additive cell's input block. Any use but adding it is an error, not a wrong result."""

    def __add__(self, block: Tensor) -> Tensor:
        return block

    __radd__ = __add__


def normalize(values: Tensor, gain: Tensor) -> Tensor:
    """Layer normalisation over the last axis (Ba et al. 2016), without its bias."""
    centred = values - ops.mean(values, axis=-1, keepdims=True)
    return centred * ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * gain


class Cell(keras.layers.Layer):
    """Base class of cells. A subclass names its `blocks` and writes `step`.

    Args:
        units: width of the output and of every other part of the state.
        layer_norm: normalise the input projection and each recurrent product.
    """

    blocks: Sequence[str]
    """Names of the [batch, units] slices of the input projection, in the kernel's order."""

    state_type: ClassVar[Any] = State
    """A NamedTuple whose first field is `output`."""

    recurrent_bias: bool = False
    """Whether the first recurrent product has a bias of its own. It then has the same blocks."""

    additive: ClassVar[bool] = False
    """A promise that steps use each block only as `x.block + h.block`, which saves some work."""

    def __init__(self, units: int, layer_norm: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if units < 1:
            raise ValueError(f"units must be at least 1, not {units}")
        self.units = self.output_size = units
        self.layer_norm = layer_norm
        self.state_size = [units] * len(self.state_type._fields)

    @property
    def recurrent_blocks(self) -> Sequence[str]:
        """Names of the slices of a recurrent product; empty if the cell has none."""
        return self.blocks

    @property
    def steps(self) -> Sequence[StepFunction]:
        """One function for each recurrent product of a time step.

        The input reaches the first. The `x` of each later one holds only its own bias.
        """
        return (self.step,)

    def initial_bias(self) -> dict[str, float]:
        """Starting bias of the blocks for which it is not zero."""
        return {}

    def pointwise(self) -> dict[str, float]:
        """The [units] parameters that steps receive in `params`, with their starting values."""
        return {}

    def step(self, x: Blocks, h: Blocks, state: Any, params: Params) -> Step:
        """x, h: the projected input and previous output, [batch, units] for each block."""
        raise NotImplementedError

    def build(self, input_shape: Shape) -> None:
        width, recurrent_width = (
            self.units * len(blocks) for blocks in (self.blocks, self.recurrent_blocks)
        )
        stages = range(len(self.steps))
        self._add("kernel", (input_shape[-1], width), "glorot_uniform")
        for stage in stages if recurrent_width else ():
            self._add(f"recurrent_kernel_{stage}", (self.units, recurrent_width), "orthogonal")
        # One row for each step, then the recurrent bias: the layout of Keras's LSTM and GRU.
        rows = len(stages) + self.recurrent_bias
        self._add("bias", (rows, width) if rows > 1 else (width,), self._bias_initializer)
        if self.layer_norm:
            self._add("input_gain", (width,), "ones")
            for stage in stages if recurrent_width else ():
                self._add(f"recurrent_gain_{stage}", (recurrent_width,), "ones")
        for name, start in self.pointwise().items():
            self._add(name, (self.units,), keras.initializers.Constant(start))

    def _add(self, name: str, shape: Shape, initializer: Any) -> None:
        self.add_weight(name=name, shape=shape, initializer=initializer)

    def _bias_initializer(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        starts = [self.initial_bias().get(block, 0.0) for block in self.blocks]
        bias = np.zeros(shape).reshape(-1, shape[-1])
        bias[: len(self.steps)] = np.repeat(starts, self.units)
        return ops.convert_to_tensor(bias.reshape(shape), dtype)

    def _values(self) -> tuple[dict[str, Tensor], list[Tensor]]:
        """The weights by name and the rows of the bias, as tensors of the compute dtype."""
        values = {
            weight.name: ops.cast(ops.copy(weight), self.compute_dtype) for weight in self.weights
        }
        bias = values["bias"]
        return values, ops.unstack(bias) if len(bias.shape) > 1 else [bias]

    def project(self, inputs: Tensor, multiply: Multiply = ops.matmul) -> Tensor:
        """[rows, features] to [rows, blocks * units]: all the work that needs no state."""
        values, biases = self._values()
        projected = multiply(inputs, values["kernel"])
        if self.layer_norm:
            projected = normalize(projected, values["input_gain"])
        return ops.add(projected, biases[0])

    def stages(self) -> list[Stage]:
        """The chain of products and steps that makes one time step."""
        values, biases = self._values()
        stages = []
        for index, step in enumerate(self.steps):
            params = {name: values[name] for name in self.pointwise()}
            is_summed = self.additive and not self.layer_norm
            bias = biases[-1] if index == 0 and self.recurrent_bias else None
            if index > 0 and is_summed:
                bias = biases[index]
            elif index > 0:
                params["_input"] = biases[index]
            if f"recurrent_gain_{index}" in values:
                params["_gain"] = values[f"recurrent_gain_{index}"]
                if bias is not None:  # it must follow the normalisation
                    params["_bias"], bias = bias, None
            kernel = values.get(f"recurrent_kernel_{index}")
            apply = partial(self._apply, step, is_summed)
            stages.append(Stage(apply, kernel, bias, params, adds_input=is_summed and index == 0))
        return stages

    def _apply(
        self,
        step: StepFunction,
        is_summed: bool,
        projected: Tensor | None,
        product: Tensor | None,
        state: Sequence[Tensor],
        params: dict[str, Tensor],
    ) -> Step:
        if "_gain" in params:
            product = normalize(product, params["_gain"])
        if "_bias" in params:
            product = ops.add(product, params["_bias"])
        if is_summed:
            x, h = Blocks(**dict.fromkeys(self.blocks, _AlreadyAdded())), _cut(product, self.blocks)
        else:
            x = _cut(params.get("_input", projected), self.blocks)
            h = _cut(product, self.recurrent_blocks)
        return step(x, h, self.state_type(*state), Params(**params))

    def get_initial_state(self, batch_size: int | Tensor) -> list[Tensor]:
        """Zeros, [batch, units] for each part of the state."""
        return [ops.zeros((batch_size, size), self.compute_dtype) for size in self.state_size]

    def call(self, inputs: Tensor, states: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """One time step, as `keras.layers.RNN` calls it: [batch, features] to output and state."""
        state, _ = advance(self.stages(), self.project(inputs), keras.tree.flatten(states))
        return state[0], list(state)


def advance(
    stages: Sequence[Stage], projected: Tensor, state: Sequence[Tensor]
) -> tuple[tuple[Tensor, ...], list[tuple[Any, ...]]]:
    """One time step: the new state, and the product and state that went into each stage."""
    state, entered = tuple(state), []
    for apply, kernel, bias, params, adds_input, multiply in stages:
        product = None if kernel is None else multiply(state[0], kernel)
        if bias is not None:
            product = ops.add(product, bias)
        if adds_input:
            product += projected
        entered.append((product, state))
        state = tuple(apply(projected, product, state, params).state)
    return state, entered


def _cut(values: Tensor, names: Sequence[str]) -> Blocks:
    parts = ops.split(values, len(names), axis=-1) if len(names) > 1 else [values]
    return Blocks(**dict(zip(names, parts, strict=False)))
