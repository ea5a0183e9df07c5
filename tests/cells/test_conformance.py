"""What every cell must do."""

import inspect

import keras
import numpy as np
import pytest

from tests.cells.equations import unroll
from tests.support import CELLS, VARIANTS, assert_close, make_cell, mask_of, normal, randomize
from zoo import InputError, cells
from zoo.cells import registry
from zoo.layers import Bidirectional, Recurrent

pytestmark = pytest.mark.backends


@pytest.mark.parametrize("layer_norm", [False, True])
@pytest.mark.parametrize("name", VARIANTS)
def test_matches_its_equations(name, layer_norm):
    layer = randomize(Recurrent(make_cell(name, layer_norm=layer_norm), return_state=True), 3)
    inputs = normal(2, 6, 3)
    state = [normal(2, size, seed=9 + i) for i, size in enumerate(layer.cell.state_size)]
    assert_close(layer(inputs, state), unroll(name, layer.cell, inputs, state))


@pytest.mark.parametrize("name", CELLS)
def test_runs_inside_stock_rnn(name):
    layer = keras.layers.RNN(make_cell(name), return_sequences=True)
    inputs = normal(2, 5, 3)
    layer.build(inputs.shape)
    randomize(layer)
    zeros = [np.zeros((2, size)) for size in layer.cell.state_size]
    assert_close(layer(inputs), unroll(name, layer.cell, inputs, zeros)[0])


@pytest.mark.filterwarnings("ignore:.*does not support masking")  # said of the stock layers
@pytest.mark.parametrize(("name", "kind"), [("lstm", keras.layers.LSTM), ("gru", keras.layers.GRU)])
def test_takes_the_weights_of_stock_keras(name, kind):
    stock = keras.layers.Bidirectional(kind(4, return_sequences=True, return_state=True))
    ours = Bidirectional(make_cell(name), return_state=True)
    ours.build((None, None, 3))
    ours.set_weights(randomize(stock, 3).get_weights())
    inputs, mask = normal(3, 5, 3), keras.ops.array(mask_of([5, 2, 1], 5))
    assert_close(ours(inputs, mask=mask), stock(inputs, mask=mask))


@pytest.mark.parametrize(("arguments", "expected"), [({}, 1), ({"forget_bias": 0.25}, 0.25)])
def test_forget_bias_starts_where_asked(arguments, expected):
    cell = cells.LSTMCell(2, **arguments)
    cell.build((None, 3))
    assert cell.get_weights()[2].tolist() == [0, 0, expected, expected, 0, 0, 0, 0]


def test_residual_state_stays_bounded():
    layer = randomize(Recurrent(cells.ResidualCell(4)), 3)
    assert np.abs(layer(np.full((1, 200, 3), 5.0, "float32"))).max() <= 1


def test_a_false_promise_of_additivity_is_an_error():
    class Multiplicative(cells.Cell):
        blocks, additive = ("a",), True

        def step(self, x, h, state, params):
            return cells.Step(cells.State(x.a * h.a))

    with pytest.raises((TypeError, ValueError)):
        Recurrent(Multiplicative(2))(normal(1, 2, 3))


@pytest.mark.parametrize("name", CELLS)
def test_registry_knows_each_cells_own_options(name):
    entry = registry.find(name)
    parameters = set(inspect.signature(CELLS[name][0].__init__).parameters)
    assert entry.load() is CELLS[name][0]
    assert set(entry.options) == parameters - {"self", "units", "layer_norm", "kwargs"}


def test_a_registered_cell_keeps_its_arguments_in_a_keras_file(monkeypatch):
    monkeypatch.setattr(registry, "CELLS", dict(registry.CELLS))

    @cells.register("scaled")
    class Scaled(cells.Cell):
        blocks = ("candidate",)

        def __init__(self, units, scale=1.0, **kwargs):
            super().__init__(units, **kwargs)
            self.scale = scale

        def step(self, x, h, state, params):
            return cells.Step(cells.State(self.scale * keras.ops.tanh(x.candidate + h.candidate)))

    model = keras.Sequential([keras.Input((None, 3)), Bidirectional(Scaled(2, scale=0.5))])
    model.save("model.keras")
    loaded = keras.saving.load_model("model.keras")
    assert [cell.scale for cell in loaded.layers[0].cells] == [0.5, 0.5]
    assert_close(loaded(normal(1, 2, 3)), model(normal(1, 2, 3)))


def test_built_in_names_cannot_be_taken():
    with pytest.raises(InputError, match="built-in"):
        cells.register("gru")
