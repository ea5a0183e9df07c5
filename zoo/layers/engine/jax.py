"""The engine's primitives on JAX."""

from collections.abc import Callable

import jax

from zoo.layers.engine.plain import LoopBody
from zoo.types import Tree


def scan(body: LoopBody, carry: Tree, xs: Tree, reverse: bool) -> tuple[Tree, Tree]:
    """`plain.scan` as one compiled loop."""
    return jax.lax.scan(body, carry, xs, reverse=reverse)


def vjp(function: Callable[[Tree], Tree], inputs: Tree, cotangent: Tree) -> Tree:
    """The gradient of `inputs`, given that of `function(inputs)`."""
    return jax.vjp(function, inputs)[1](cotangent)[0]


def with_gradient(
    forward: Callable[[Tree, Tree], tuple[Tree, Tree]],
    backward: Callable[[Tree, Tree], Tree],
    inputs: Tree,
    constants: Tree,
) -> Tree:
    """The outputs of `outputs, saved = forward(inputs, constants)`.

    The gradient of `inputs` is `backward(saved, gradient of outputs)`.
    """
    function = jax.custom_vjp(lambda *arguments: forward(*arguments)[0])
    function.defvjp(forward, lambda saved, cotangent: (backward(saved, cotangent), None))
    return function(inputs, constants)
