import keras
import numpy as np
import pytest
from keras import ops

from tests.cells.equations import sigmoid, unroll
from tests.support import CELLS, ON_JAX, assert_close, make_cell, mask_of, normal, python, randomize
from zoo.layers import Bidirectional, Embedding, Pooling, Recurrent, Stacked

pytestmark = pytest.mark.backends

WRAPPERS = {
    "forward": Recurrent,
    "backward": lambda cell, **kwargs: Recurrent(cell, reverse=True, **kwargs),
    "both": Bidirectional,
    "stack": lambda cell, **kwargs: Stacked(cell, 2, bidirectional=True, skip="highway", **kwargs),
    "towers": lambda cell, **kwargs: Stacked(
        cell, 2, bidirectional=True, skip="dense", join="top", merge="mean", **kwargs
    ),
}


def from_zeros(name, cell, inputs, **kwargs):
    return unroll(name, cell, inputs, [np.zeros((len(inputs), 4))] * len(cell.state_size), **kwargs)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("name", CELLS)
def test_padding_changes_nothing_wherever_it_stands(name, wrapper):
    layer = randomize(WRAPPERS[wrapper](make_cell(name), return_state=True), 3)
    text = normal(1, 2, 3)
    mask = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 0, 0, 0], [1, 1, 1, 1]], bool)
    batch = np.full((5, 4, 3), np.nan, "float32")
    batch[mask] = np.concatenate([text[0]] * 3 + [normal(4, 3, seed=1)])
    outputs, state = keras.tree.map_structure(np.asarray, layer(batch, mask=mask))
    alone, alone_state = layer(text)
    for row in range(3):
        assert_close(outputs[row][mask[row]], alone[0])
        assert_close([part[row : row + 1] for part in state], alone_state)
    assert not outputs[~mask].any()
    assert not any(part[3].any() for part in state)


@pytest.mark.parametrize("name", ["lstm"] if ON_JAX else CELLS)
def test_chunks_and_single_steps_equal_the_whole(name):
    layer = randomize(Stacked(make_cell(name), 2, skip="residual", return_state=True), 3)
    inputs = normal(2, 4, 3)
    for cuts in ([1], [1, 2, 3]):
        outputs, state = [], None
        for chunk in np.split(inputs, cuts, axis=1):
            output, state = layer(chunk, state)
            outputs.append(output)
        assert_close((np.concatenate(outputs, 1), state), layer(inputs))


@pytest.mark.parametrize("merge", ["concat", "sum", "mean"])
def test_directions_merge(merge):
    layer = randomize(Bidirectional(make_cell("gru"), merge=merge, return_state=True), 3)
    inputs = normal(2, 4, 3)
    forward, last = from_zeros("gru", layer.cells[0], inputs)
    backward, first = from_zeros("gru", layer.cells[1], inputs[:, ::-1])
    both = np.stack([forward, backward[:, ::-1]])
    expected = {"concat": np.concatenate(both, -1), "sum": both.sum(0), "mean": both.mean(0)}
    assert_close(layer(inputs), (expected[merge], last + first))


@pytest.mark.parametrize("width", [3, 4])
@pytest.mark.parametrize("skip", ["none", "residual", "highway", "dense"])
def test_skips_follow_their_equations(skip, width):
    stack = randomize(Stacked(make_cell("rnn"), 3, skip=skip), width)
    x = inputs = normal(2, 4, width)
    for cell, layer in zip(stack.cells, stack.skips, strict=True):
        y, w = from_zeros("rnn", cell, x)[0], {w.name: w.numpy() for w in layer.weights}
        if skip in ("residual", "highway"):
            carried = x if x.shape == y.shape else x @ w["projection"]
        if skip == "highway":
            t = sigmoid(x @ w["gate_kernel"] + w["gate_bias"])
            x = t * y + (1 - t) * carried
        elif skip == "residual":
            x = y + carried
        else:
            x = np.concatenate([x, y], -1) if skip == "dense" else y
    assert_close(stack(inputs), x)
    assert stack.compute_output_shape(inputs.shape) == x.shape


@pytest.mark.parametrize(("join", "kept_apart"), [("top", True), ("each", False)])
def test_only_towers_keep_the_future_from_the_forward_half(join, kept_apart):
    stack = randomize(Stacked(make_cell("gru"), 2, bidirectional=True, join=join), 3)
    inputs = normal(1, 4, 3)
    changed = np.concatenate([inputs[:, :3], inputs[:, 3:] + 1], axis=1)
    assert np.allclose(stack(inputs)[:, :3, :4], stack(changed)[:, :3, :4]) == kept_apart


def test_wrappers_copy_the_cell():
    cell = make_cell("highway")
    stack = Stacked(cell, 2, bidirectional=True)
    stack.build((None, None, 8))
    assert not cell.built
    assert [copy.depth for copy in stack.cells] == [3] * 4
    assert len({copy.get_weights()[0].tobytes() for copy in stack.cells}) == 4


def test_dropout_is_locked_through_time_and_off_outside_training():
    layer = Recurrent(make_cell("rnn", 50), dropout=0.5)
    layer.build((None, None, 50))
    layer.set_weights([np.eye(50), np.zeros((50, 50)), np.zeros(50)])
    inputs = np.full((20, 3, 50), 0.25, "float32")
    seen = np.arctanh(layer(inputs, training=True)).round(3)
    assert set(np.unique(seen)) == {0, 0.5}
    assert (seen == seen[:, :1]).all()
    assert not (seen == seen[:1]).all()
    assert not np.allclose(np.arctanh(layer(inputs, training=True)).round(3), seen)
    assert_close(layer(inputs), np.tanh(inputs))


def test_weight_drop_takes_the_same_weights_from_every_row():
    layer = Recurrent(make_cell("rnn", 50), weight_drop=0.5)
    layer.build((None, None, 1))
    layer.set_weights([np.zeros((1, 50)), np.eye(50), np.zeros(50)])
    state = [np.full((4, 50), 0.25, "float32")]
    seen = np.arctanh(layer(np.zeros((4, 1, 1), "float32"), state, training=True)).round(3)
    assert set(np.unique(seen)) == {0, 0.5}
    assert (seen == seen[:1]).all()


def test_zoneout_holds_units_in_training_and_takes_the_mean_outside():
    layer = randomize(Recurrent(make_cell("lstm"), zoneout=0.25), 3)
    inputs = normal(500, 1, 3)
    held = np.asarray(layer(inputs, training=True)) == 0
    assert held.mean() == pytest.approx(0.25, abs=0.05)
    assert_close(np.asarray(layer(inputs)), from_zeros("lstm", layer.cell, inputs, zoneout=0.25)[0])


def test_an_implicit_mask_passes_through_layers_with_and_without_state():
    ids = keras.Input((None,), dtype="int32")
    vectors = keras.layers.Embedding(9, 3, mask_zero=True)(ids)
    outputs, state = Bidirectional(make_cell("lstm"), return_state=True)(vectors)
    outputs = Bidirectional(make_cell("lstm"))(outputs, initial_state=state)
    model = randomize(keras.Model(ids, Pooling("mean")(Stacked(make_cell("gru"), 2)(outputs))))
    assert_close(model(np.array([[4, 2, 0, 0]])), model(np.array([[4, 2]])))


def users_model(dtype=None):
    stack = Stacked(
        make_cell("highway", 8, layer_norm=True),
        2,
        bidirectional=True,
        skip="highway",
        zoneout=0.1,
        dtype=dtype,
    )
    layers = [
        Embedding(9, 6, 0.01, dtype=dtype),
        stack,
        Recurrent(make_cell("lstm-coupled"), reverse=True, dtype=dtype),
    ]
    layers += [Bidirectional(make_cell("gru-no-reset"), merge="sum", dropout=0.1, dtype=dtype)]
    layers += [Pooling("attention", dtype=dtype), keras.layers.Dense(2)]
    return keras.Sequential([keras.Input((None,), dtype="int32"), *layers])


@pytest.mark.parametrize(("dtype", "jit_compile"), [("float32", True), ("mixed_bfloat16", False)])
def test_learns_in_stock_fit(dtype, jit_compile):
    keras.utils.set_random_seed(0)
    ids = np.random.default_rng(0).integers(2, 9, (128, 4)) * mask_of([2, 3, 4, 4] * 32, 4)
    model = users_model(dtype)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.02), loss, jit_compile=jit_compile or "auto")
    history = model.fit(ids, ids[:, 0] % 2, epochs=15, verbose=0).history["loss"]
    assert history[-1] < history[0] / 3


@pytest.mark.skipif(ON_JAX, reason="registration does not depend on the backend")
def test_a_keras_file_opens_after_importing_only_the_layers():
    model = randomize(users_model())
    model.save("model.keras")
    script = (
        "import keras, numpy, zoo.layers; model = keras.saving.load_model('model.keras');"
        "numpy.save('out', model(numpy.array([[3, 4, 0]])))"
    )
    assert python("-c", script).returncode == 0
    assert_close(np.load("out.npy"), model(np.array([[3, 4, 0]])))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda cell: Bidirectional(cell, merge="mul"), "concat, sum, mean"),
        (lambda cell: Stacked(cell, skip="res"), "none, residual"),
        (lambda cell: Stacked(cell, 0), "at least 1"),
        (lambda cell: Recurrent(cell, dropout=1), "below 1"),
        (lambda cell: Recurrent(cell)(normal(1, 1, 1), [ops.zeros((1, 4))]), "needs 2 tensors"),
    ],
)
def test_wrong_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make(make_cell("lstm"))
