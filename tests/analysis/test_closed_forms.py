"""Cells with set weights, whose gates, memory and gradients are known exactly."""

import numpy as np
import pytest

from tests.support import assert_close, normal, random_classifier
from zoo.analysis.inspection import inspect

pytestmark = pytest.mark.backends

# Three "the" in every four tokens, in texts of unlike lengths.
TEXTS = ["the the film the", "the", "", "film the the the the film the the film the the"]


def logit(p):
    return np.log(np.divide(p, np.subtract(1, p)))


def model_with(cell, units, weights, pooling="mean", **options):
    """The input is 1 for "the" and 0 for "film". Weights that are not given are zero."""
    model = random_classifier(pooling, cell=cell, units=units, embedding_size=1, **options)
    table = np.full((model.tokenizer.size, 1), 9.0)  # padding would show in every figure
    table[model.tokenizer.ids["the"]], table[model.tokenizer.ids["film"]] = 1, 0
    model.encoder.embedding.table.assign(table)
    for own in model.encoder.stack.cells:
        for weight in own.weights:
            weight.assign(np.broadcast_to(weights.get(weight.name, 0.0), weight.shape))
    return model


def layer_of(*arguments, texts=TEXTS, **options):
    [layer] = inspect(model_with(*arguments, **options), texts).layers
    return layer


def test_a_gates_distribution_counts_real_tokens_only():
    kernel = [logit(0.9) - logit(0.2), 0, 0]
    layer = layer_of("gru", 1, {"kernel": kernel, "bias": [[logit(0.2), logit(0.7), 0], [0] * 3]})
    update, reset = layer.gates["update"], layer.gates["reset"]
    assert layer.tokens == 16
    assert update.mean == pytest.approx(0.75 * 0.9 + 0.25 * 0.2)
    assert_close([update.p5, update.p50, update.p95], [0.2, 0.9, 0.9], 3e-4)
    assert {bin_: share for bin_, share in enumerate(update.histogram) if share} == {
        4: 0.25,
        21: 0.75,
    }
    assert_close([reset.mean, reset.p5, reset.p95], [0.7] * 3, 3e-4)
    assert layer.half_life.median == pytest.approx(np.log(0.5) / np.log(update.mean))
    assert layer.coupling is None


LIVES = np.array([10.0, 1, 4])
KEEP, ZEROS = 0.5 ** (1 / LIVES), np.zeros(3)


@pytest.mark.parametrize(
    ("cell", "weights", "options"),
    [
        ("gru", {"bias": [[*logit(KEEP), *ZEROS, *ZEROS], [0] * 9]}, {}),
        (
            "gru",
            {"bias": [*logit(1 - (1 - KEEP) / 0.8), *ZEROS]},
            {"reset_gate": False, "zoneout": 0.2},
        ),
        ("lstm", {"bias": [*ZEROS, *logit(KEEP), *ZEROS, *ZEROS]}, {}),
        ("highway", {"bias": [[*logit(1 - KEEP**share), *ZEROS] for share in (0.3, 0.7)]}, {}),
        ("residual", {"rate": logit(1 - KEEP)}, {}),
        ("mingru", {"bias": [*logit(1 - KEEP), *ZEROS]}, {}),
    ],
)
def test_half_lives(cell, weights, options):
    lives = layer_of(cell, 3, weights, **options).half_life
    assert_close([*lives.sorted, lives.minimum, lives.median, lives.maximum], [1, 4, 10] * 2)


def test_an_lstms_coupling():
    # For "film" and "the": a coupled unit, an opposed one, and one whose gates never move.
    write, erase = np.array(
        [[[0.1, 0.1, 0.3], [0.9, 0.9, 0.3]], [[0.1, 0.9, 0.6], [0.9, 0.1, 0.6]]]
    )
    film, the = np.concatenate([logit(write), logit(1 - erase), np.zeros((2, 6))], axis=1)
    found = layer_of("lstm", 3, {"kernel": the - film, "bias": film}).coupling
    tokens = [0, 1, 1, 1]
    overall = np.corrcoef(write[tokens].ravel(), erase[tokens].ravel())[0, 1]
    assert_close([found.correlation, *found.unit_correlations.sorted], [overall, -1, 1])
    assert found.units_above_half == 1
    assert found.mean_sum == pytest.approx((1 + (0.2 / 4 + 1.8 * 3 / 4) + 0.7) / 3)
    density = np.zeros((24, 24))
    density[[2, 21, 2, 21, 7], [2, 21, 21, 2, 14]] = np.array([1, 3, 1, 3, 4]) / 12
    np.testing.assert_allclose(found.density, density)
    assert found.largest_gap == pytest.approx(1 / 3 - 1 / 3 * 1 / 3)


def test_gates_that_never_move_have_no_correlation():
    found = layer_of("lstm", 2, {"bias": 0.3}).coupling
    assert (found.correlation, found.unit_correlations, found.largest_gap) == (None, None, 0)


@pytest.mark.parametrize("radius", [0.3, 1.5])
def test_a_gradient_vanishes_or_explodes_by_the_spectral_radius(radius):
    rotation = np.linalg.qr(normal(3, 3))[0]
    weights = {"recurrent_kernel_0": radius * rotation}
    layer = layer_of("rnn", 3, weights, texts=["the " * 120, "film the"])
    np.testing.assert_allclose(layer.gradient_by_distance, radius ** np.arange(101), 1e-3)
    assert layer.texts_by_distance == [2, 2] + [1] * 99
    assert layer.spectral_radius == {"candidate": pytest.approx(radius)}
    assert (layer.gates, layer.half_life) == ({}, None)


def test_each_direction_follows_its_gradient_back_from_its_own_end():
    weights = {"kernel": [logit(0.5) - logit(0.1), 0], "bias": [logit(0.1), 0]}
    model = model_with("mingru", 1, weights, bidirectional=True)
    forward, backward = inspect(model, ["the the film", "the " * 8 + "the film"]).layers
    assert (forward.direction, backward.direction) == ("forward", "backward")
    assert_close(forward.gradient_by_distance, [1, *(0.9 * 0.5 ** np.arange(9))])
    assert_close(backward.gradient_by_distance, list(0.5 ** np.arange(10)))


def test_the_spectral_radius_is_of_each_block():
    blocks = [[[0.5, 9], [0, -0.7]], [[0, -2], [2, 0]], [[0, 5], [0, 0]]]
    layer = layer_of("gru", 2, {"recurrent_kernel_0": np.hstack(blocks)})
    assert layer.spectral_radius == pytest.approx({"update": 0.7, "reset": 2, "candidate": 0})


@pytest.mark.parametrize("pooling", ["mean", "last"])
def test_the_gradient_that_reaches_each_layer(pooling):
    # All outputs are zero, so the top layer passes its gradient down through its kernel alone.
    model = model_with("rnn", 1, {}, pooling, layers=2)
    model.encoder.stack.cells[1].weights[0].assign([[0.25]])
    kernel, bias = model.output.get_weights()
    errors = np.exp(bias) / np.exp(bias).sum() - (bias == bias.max())
    squares = [1 / n if pooling == "mean" else 1 for n in (4, 1, 11)]
    top = abs(kernel[0] @ errors) * np.sqrt(sum(squares) / 16)
    assert_close([layer.gradient_norm for layer in inspect(model, TEXTS).layers], [top / 4, top])


def test_gates_follow_the_state_in_every_layer_and_direction():
    model = random_classifier(cell="gru", bidirectional=True, layers=2, reset_gate=False)
    updates = [[] for _ in range(4)]
    for ids in model.encode(TEXTS):
        inputs = model.encoder.embedding.table.numpy()[ids]
        for level in (0, 2):
            outputs = np.zeros((len(ids), 2, 4))
            for side, order in enumerate((1, -1)):
                kernel, recurrent, bias = model.encoder.stack.cells[level + side].get_weights()
                h = np.zeros(4)
                for time in range(len(ids))[::order]:
                    a, b = np.split(inputs[time] @ kernel + h @ recurrent + bias, 2)
                    updates[level + side].append(z := 1 / (1 + np.exp(-a)))
                    outputs[time, side] = h = z * h + (1 - z) * np.tanh(b)
            inputs = outputs.reshape(-1, 8)
    layers = inspect(model, TEXTS).layers
    assert [layer.name for layer in layers[1:3]] == ["encoder 1 backward", "encoder 2 forward"]
    for layer, expected in zip(layers, updates, strict=True):
        gate = layer.gates["update"]
        percentiles = np.percentile(expected, [5, 50, 95], method="inverted_cdf")
        assert_close(
            [gate.mean, gate.p5, gate.p50, gate.p95], [np.mean(expected), *percentiles], 3e-4
        )
