"""The engine's primitives on TensorFlow. Their contracts are those of `engine.jax`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from zoo.layers.engine import plain
from zoo.types import Tensor, Tree

nest = tf.nest
take_rows = tf.gather
"""`ops.take` without its five ops for negative indices."""


def scan(body: plain.LoopBody, carry: Tree, xs: Tree, reverse: bool) -> tuple[Tree, Tree]:
    if tf.executing_eagerly() or nest.flatten(xs)[0].shape[0] == 1:
        return plain.scan(body, carry, xs, reverse)
    length = tf.shape(nest.flatten(xs)[0])[0]
    x_specs = nest.map_structure(_step_spec, xs)
    traced = tf.function(body, autograph=False).get_concrete_function(carry, x_specs)
    ys = nest.map_structure(
        lambda y: tf.TensorArray(y.dtype, length, element_shape=y.shape),
        traced.structured_outputs[1],
    )

    def iterate(time: Tensor, carry: Tree, ys: Tree) -> tuple[Tensor, Tree, Tree]:
        new, y = body(carry, nest.map_structure(partial(_at, time), xs))
        nest.map_structure(lambda part, old: part.set_shape(old.shape), new, carry)
        ys = nest.map_structure(lambda out, part: out.write(time, part), ys, y)
        return time + (-1 if reverse else 1), new, ys

    start = (length - 1 if reverse else 0, carry, ys)
    _, carry, ys = tf.while_loop(
        lambda *_: True, iterate, start, maximum_iterations=length, parallel_iterations=1
    )
    return carry, _stacked(ys)


def _step_spec(steps: Any) -> tf.TensorSpec:
    is_taped = isinstance(steps, tf.TensorArray)
    return tf.TensorSpec(steps.element_shape if is_taped else steps.shape[1:], steps.dtype)


def _at(time: Tensor, steps: Any) -> Tensor:
    if isinstance(steps, tf.TensorArray):
        return steps.read(time)
    # A slice copies nothing but takes four ops, which is more than a mask or ids are worth.
    is_narrow = steps.shape.rank < 3 or steps.shape[-1] == 1
    return tf.gather(steps, time) if is_narrow else steps[time]


def _stacked(ys: Tree) -> Tree:
    """Stacking copies, which costs about half as much as the loop's own products."""
    tapes: list[plain.Tape] = []
    keras.tree.traverse(
        lambda node: tapes.append(node) if isinstance(node, plain.Tape) else None, ys
    )
    taped = set(map(id, nest.flatten(tapes)))
    return nest.map_structure(lambda out: out if id(out) in taped else out.stack(), ys)


def representatives(keys: Tensor) -> tuple[Tensor, Tensor]:
    """For each distinct key a flat index at which it stands, and for each key its own among those.

    JAX has no such primitive: with fixed shapes, fewer rows would save nothing.
    """
    distinct, places = tf.unique(tf.reshape(keys, [-1]))
    chosen = tf.math.unsorted_segment_max(tf.range(tf.size(places)), places, tf.size(distinct))
    return chosen, tf.reshape(places, tf.shape(keys))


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
