"""A cell's stages run through time, with a gradient that keeps weight products out of the loop.

Autodiff through a loop adds up a [units, blocks * units] kernel gradient at every step. Here the
backward loop differentiates only the pointwise steps, and stacks the gradient of each product; one
large product after the loop then gives the kernel's. Everything in this file is time-major.
"""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import keras
from keras import ops, tree

from zoo.cells.contract import Stage, Step, advance
from zoo.cells.products import laid_out, large_product
from zoo.layers.engine import plain
from zoo.types import Tensor, Tree

primitives: Any = (
    importlib.import_module(f"zoo.layers.engine.{keras.backend.backend()}")
    if keras.backend.backend() in ("tensorflow", "jax")
    else plain
)

Parts = tuple[Tensor, ...]


class Lookup(NamedTuple):
    """Projected inputs as [time, batch] places in a table, which a step finds still in cache."""

    table: Tensor
    places: Tensor


def recur(
    stages: Sequence[Stage],
    projected: Tensor,
    state: Parts,
    updates: Parts,
    reverse: bool,
    training: bool,
) -> tuple[Tensor, Parts]:
    """Every step's output, [time, batch, units], and the final state.

    Args:
        stages: the cell's products and steps.
        projected: [time, batch, blocks * units]; or, if not training, a `Lookup` of that.
        state: [batch, units] for each part.
        updates: for each part, [time, batch, 1 or units]: the share of a step's change that it
            takes. Zero holds the state, which is how both padding and zoneout work.
        reverse: start from the last step. Outputs stay in the order of the inputs.
        training: save what the fast gradient needs. Otherwise any gradient is plain autodiff's.
    """
    # Weights go in as arguments, since a custom gradient may not close over them.
    kernels = [stage.kernel for stage in stages if stage.kernel is not None]
    biases = [[] if stage.bias is None else [stage.bias] for stage in stages]
    inputs = (projected, state, kernels, biases, [stage.params for stage in stages])
    if not training or primitives is plain:
        return _forward(stages, reverse, inputs, updates, save=False)[0]
    forward, backward = partial(_forward, stages, reverse), partial(_backward, stages, reverse)
    return primitives.with_gradient(forward, backward, inputs, updates)


def time_step(
    stages: Sequence[Stage], projected: Tensor, old: Parts, shares: Parts
) -> tuple[Parts, list[tuple[Any, ...]]]:
    """`advance`, of whose change each part of the state takes its share."""
    new, entered = advance(stages, projected, old)
    return tuple(a + share * (b - a) for a, b, share in zip(old, new, shares, strict=True)), entered


def _forward(
    stages: Sequence[Stage],
    reverse: bool,
    inputs: Tree,
    updates: Parts,
    save: bool = True,
) -> tuple[tuple[Tensor, Parts], Tree]:
    projected, state, kernels, biases, params = inputs
    stages = [
        stage._replace(kernel=kernel, bias=bias[0] if bias else None, params=own)
        for stage, kernel, bias, own in zip_longest(stages, kernels, biases, params)
    ]

    stages = [_tuned(stage, training=save) for stage in stages]
    table, projected = projected if isinstance(projected, Lookup) else (None, projected)

    def body(old: Parts, now: Tree) -> tuple[Parts, Tree]:
        x, shares = now
        new, entered = time_step(
            stages, x if table is None else primitives.take_rows(table, x), old, shares
        )
        products = [product for product, _ in entered if product is not None]
        states = [state for _, state in entered]
        multiplied = [state[0] for state in states[: len(products)]]
        return new, (new[0], (plain.Tape((products, states)), multiplied) if save else ())

    state, (outputs, history) = primitives.scan(body, state, (projected, updates), reverse)
    return (outputs, state), (projected, updates, history, kernels, params)


def _tuned(stage: Stage, training: bool) -> Stage:
    """The same arithmetic, in the form that runs fastest."""
    if stage.kernel is None:
        return stage
    if training:
        kernel, multiply = laid_out(stage.kernel)
        return stage._replace(kernel=kernel, multiply=multiply)
    # Without a bias to fuse, TensorFlow shares even a single row's product out among its threads,
    # which nearly doubles the time of a short text.
    return stage._replace(bias=0 * stage.kernel[0]) if stage.bias is None else stage


def _backward(stages: Sequence[Stage], reverse: bool, saved: Tree, cotangent: Tree) -> Tree:
    projected, updates, (tape, multiplied), kernels, params = saved
    d_outputs, d_final = cotangent
    transposed = [laid_out(ops.transpose(kernel)) for kernel in kernels]
    # An input that was added into the first product has that product's gradient.
    separate = [] if stages[0].adds_input else [projected]

    def body(carry: Tree, now: Tree) -> tuple[Tree, Tree]:
        d_state, d_params = carry
        x, shares, (products, states), d_output = now
        d_after = (d_state[0] + d_output, *d_state[1:])
        d_state = tuple(share * d for share, d in zip(shares, d_after, strict=True))
        d_held = [whole - taken for whole, taken in zip(d_after, d_state, strict=True)]
        d_params, d_products = list(d_params), list(products)
        for index in reversed(range(len(stages))):
            entered = (x, products[index : index + 1], states[index], params[index])
            pointwise = partial(_pointwise, stages[index].apply)
            d_x, d_product, d_state, d_own = primitives.vjp(pointwise, entered, d_state)
            d_params[index] = {name: d_params[index][name] + d for name, d in d_own.items()}
            if kernels:
                d_products[index] = d_product[0]
                kernel, multiply = transposed[index]
                d_state = (d_state[0] + multiply(d_product[0], kernel), *d_state[1:])
        d_state = tuple(d + held for d, held in zip(d_state, d_held, strict=True))
        # Only the first stage reads the input, so the last d_x is the whole of it.
        return (d_state, d_params), (d_x, d_products)

    (d_state, d_params), (d_separate, d_products) = primitives.scan(
        body,
        (d_final, tree.map_structure(ops.zeros_like, params)),
        (separate, updates, tape.steps, d_outputs),
        not reverse,
    )
    d_kernels = [
        large_product(ops.transpose(_rows(output)), _rows(d_product))
        for output, d_product in zip(multiplied, d_products, strict=True)
    ]
    d_biases = [
        [] if stage.bias is None else [ops.sum(_rows(d_products[index]), axis=0)]
        for index, stage in enumerate(stages)
    ]
    return (d_separate or d_products)[0], d_state, d_kernels, d_biases, d_params


def _pointwise(step: Callable[..., Step], entered: Tree) -> Parts:
    """A step on a tree that holds only tensors: an empty list stands for None."""
    x, product, state, params = entered
    return tuple(step(x[0] if x else None, product[0] if product else None, state, params).state)


def _rows(values: Tensor) -> Tensor:
    return ops.reshape(values, (-1, values.shape[-1]))
