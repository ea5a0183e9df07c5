"""The engine's own gradient against autodiff through a plain Python loop."""

import keras
import numpy as np
import pytest
from keras import ops

from tests.support import (
    CELLS,
    ON_JAX,
    VARIANTS,
    assert_close,
    gradients,
    make_cell,
    normal,
    randomize,
)
from zoo.layers import Bidirectional, Recurrent, Stacked
from zoo.layers.engine import plain, recurrence

pytestmark = pytest.mark.backends

# A full row, right padding, left padding with a hole, and an empty row.
MASK = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 1, 0, 1], [0, 0, 0, 0]], bool)


def assert_gradients_are_plain_autodiffs(layer, monkeypatch, training=True, compiled=True):
    randomize(layer, 3)
    inputs = np.where(MASK[..., None], normal(4, 4, 3), np.nan)
    state = [normal(*part.shape, seed=i) for i, part in enumerate(layer.get_initial_state(4))]

    def loss(inputs, state):
        results = keras.tree.flatten(layer(inputs, state, mask=ops.array(MASK), training=training))
        return sum(ops.sum(r * normal(*r.shape, seed=i)) for i, r in enumerate(results))

    fast = gradients(layer, loss, inputs, state, compiled=compiled)
    monkeypatch.setattr(recurrence, "primitives", plain)
    assert_close(fast, gradients(layer, loss, inputs, state, compiled=False), 1e-4)
    assert not np.asarray(fast[1][0][0])[~MASK].any()


@pytest.mark.parametrize("name", VARIANTS)
def test_every_cell_in_both_directions(name, monkeypatch):
    layer = Bidirectional(make_cell(name), return_state=True)
    assert_gradients_are_plain_autodiffs(layer, monkeypatch)


@pytest.mark.parametrize("name", ["lstm", "mingru"] if ON_JAX else CELLS)
def test_every_cell_with_every_regulariser(name, monkeypatch):
    rates = {"dropout": 0.3, "weight_drop": 0.3, "zoneout": 0.3}
    layer = Recurrent(make_cell(name, layer_norm=True), return_state=True, **rates)
    assert_gradients_are_plain_autodiffs(layer, monkeypatch)


def test_a_width_whose_products_get_spare_columns():
    layer = Recurrent(make_cell("gru", 256))
    layer.build((4, 4, 3))
    inputs, weights = normal(4, 4, 3), normal(4, 4, 256)

    def loss(training):
        return lambda x: ops.sum(layer(x, mask=ops.array(MASK), training=training) * weights)

    assert_close(gradients(layer, loss(True), inputs), gradients(layer, loss(False), inputs), 1e-4)


@pytest.mark.parametrize("skip", ["residual", "highway", "dense"])
def test_stacks(skip, monkeypatch):
    layer = Stacked(make_cell("rnn"), 2, skip=skip, return_state=True)
    assert_gradients_are_plain_autodiffs(layer, monkeypatch)


@pytest.mark.parametrize(("training", "compiled"), [(True, False), (False, True)])
def test_eagerly_and_outside_training(training, compiled, monkeypatch):
    layer = Recurrent(make_cell("lstm"), reverse=True, return_state=True)
    assert_gradients_are_plain_autodiffs(layer, monkeypatch, training, compiled)


@pytest.mark.skipif(ON_JAX, reason="reads a TensorFlow graph")
@pytest.mark.parametrize(("name", "products"), [("lstm", 1), ("highway", 3), ("mingru", 0)])
def test_loops_hold_only_the_recurrent_products_whatever_the_regularisers(name, products):
    import tensorflow as tf

    rates = {"dropout": 0.1, "weight_drop": 0.1, "zoneout": 0.1}
    layer = randomize(Recurrent(make_cell(name, layer_norm=True), **rates), 3)

    def step(inputs):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(layer(inputs, training=True))
        return tape.gradient(loss, layer.trainable_weights)

    graph = tf.function(step).get_concrete_function(tf.TensorSpec((2, None, 3))).graph
    bodies = {op.get_attr("body").name for op in graph.get_operations() if "While" in op.type}
    loops = [f for f in graph.as_graph_def().library.function if f.signature.name in bodies]
    assert [sum("MatMul" in node.op for node in f.node_def) for f in loops] == [products] * 2
    assert not any("Random" in node.op for f in loops for node in f.node_def)
