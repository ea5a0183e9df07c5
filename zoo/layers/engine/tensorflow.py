"""The engine's primitives on TensorFlow. Their contracts are those of `engine.jax`."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from zoo.layers.engine import plain
from zoo.types import Tensor, Tree

nest = tf.nest


def scan(body: plain.LoopBody, carry: Tree, xs: Tree, reverse: bool) -> tuple[Tree, Tree]:
    if tf.executing_eagerly():
        return plain.scan(body, carry, xs, reverse)
    length = tf.shape(nest.flatten(xs)[0])[0]
    x_specs = nest.map_structure(lambda x: tf.TensorSpec(x.shape[1:], x.dtype), xs)
    traced = tf.function(body, autograph=False).get_concrete_function(carry, x_specs)
    ys = nest.map_structure(
        lambda y: tf.TensorArray(y.dtype, length, element_shape=y.shape),
        traced.structured_outputs[1],
    )

    def iterate(count: Tensor, carry: Tree, ys: Tree) -> tuple[Tensor, Tree, Tree]:
        time = length - 1 - count if reverse else count
        new, y = body(carry, nest.map_structure(lambda x: x[time], xs))
        nest.map_structure(lambda part, old: part.set_shape(old.shape), new, carry)
        return count + 1, new, nest.map_structure(lambda out, part: out.write(time, part), ys, y)

    _, carry, ys = tf.while_loop(
        lambda *_: True, iterate, (0, carry, ys), maximum_iterations=length, parallel_iterations=1
    )
    return carry, nest.map_structure(lambda out: out.stack(), ys)


def vjp(function: Callable[[Tree], Tree], inputs: Tree, cotangent: Tree) -> Tree:
    # A tensor that stands in two places would get the sum of both gradients in each.
    inputs = nest.map_structure(tf.identity, inputs)
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(inputs)
        outputs = function(inputs)
    return tape.gradient(outputs, inputs, cotangent, unconnected_gradients="zero")


def with_gradient(
    forward: Callable[[Tree, Tree], tuple[Tree, Tree]],
    backward: Callable[[Tree, Tree], Tree],
    inputs: Tree,
    constants: Tree,
) -> Tree:
    structure = None

    @tf.custom_gradient
    def function(*flat: Tensor) -> tuple[list[Tensor], Any]:
        nonlocal structure
        structure, saved = forward(nest.pack_sequence_as(inputs, flat), constants)

        def gradient(*cotangents: Tensor) -> list[Tensor]:
            dense = [tf.convert_to_tensor(cotangent) for cotangent in cotangents]
            return nest.flatten(backward(saved, nest.pack_sequence_as(structure, dense)))

        return nest.flatten(structure), gradient

    outputs = function(*nest.flatten(inputs))
    return nest.pack_sequence_as(structure, outputs)
