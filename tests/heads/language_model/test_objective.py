import keras
import numpy as np
import pytest

from tests.support import assert_close, gradients, log_softmax, random_language_model, verses
from zoo import runtime
from zoo.heads.language_model import objective as training
from zoo.heads.language_model.streams import lane_windows, to_stream
from zoo.heads.sampled_softmax import SampledSoftmax
from zoo.options import TrainingOptions
from zoo.training.step import TrainStep

pytestmark = pytest.mark.backends


def objective_of(model, samples=0, lanes=4):
    stream = to_stream(model.tokenizer, [verses(50)])
    return training.LanguageModelling(model, stream, stream, lanes, 5, samples, epochs=1)


def batches_of(objective, count):
    epoch = objective.epoch(np.random.default_rng(0))
    return [next(epoch)[0] for _ in range(count)]


def chosen(logits, targets):
    return np.take_along_axis(log_softmax(logits), targets[..., None], -1)[..., 0]


@pytest.mark.parametrize(("tokens", "lanes", "width"), [(60, 4, 5), (61, 4, 5), (3, 1, 8)])
def test_lanes_are_contiguous_and_cover_the_text(tokens, lanes, width):
    stream = np.arange(tokens + 1) % tokens
    windows = np.array(list(lane_windows(stream, lanes, width, offset=2)))
    assert np.all(windows[1:, :, 0] == windows[:-1, :, -1])
    assert np.all(np.diff(windows) % tokens == 1)
    assert set(windows[..., 1:].ravel()) == set(range(tokens))
    assert windows[..., 1:].size < tokens + lanes * width


@pytest.mark.parametrize("form", ["one loop", "halves", "bidirectional"])
def test_steps_with_carried_state_equal_one_pass_over_the_lanes(form, monkeypatch):
    monkeypatch.setattr(training, "_FRESH_SHARE", 0)
    monkeypatch.setattr(runtime.backend(), "side_by_side", lambda: 1 + (form == "halves"))
    model = random_language_model(cell="lstm", layers=2, bidirectional=form == "bidirectional")
    objective = objective_of(model)
    batches, step = batches_of(objective, 3), TrainStep(objective, TrainingOptions())
    ids, targets = (np.hstack([batch[name] for batch in batches]) for name in ("ids", "targets"))
    if form == "bidirectional":
        backward = np.flip(model.keras_model(np.flip(ids[4:], 1))[1], 1)
        logits = np.concatenate([model.keras_model(ids[:4])[0], backward])
    else:
        logits = model.keras_model(ids)
    expected = [-window.mean() for window in np.split(chosen(logits, targets), 3, axis=1)]
    # A second epoch starts from no state again.
    assert_close([step(batch, 0.0)[0] for batch in batches * 2], expected * 2)


@pytest.mark.parametrize("tied", [True, False])
def test_the_steps_gradient_is_that_of_the_keras_models_cross_entropy(tied):
    model = random_language_model(tied=tied)
    objective = objective_of(model)
    [batch], network = batches_of(objective, 1), model.keras_model
    cross_entropy = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    loss, (_, slopes) = gradients(
        network, lambda: cross_entropy(batch["targets"], network(batch["ids"]))
    )
    norm = np.sqrt(sum(np.sum(np.asarray(slope * keras.ops.ones(())) ** 2) for slope in slopes))
    assert_close(TrainStep(objective, TrainingOptions())(batch, 0.0), [loss, norm], 1e-4)


def test_each_token_is_a_candidate_as_often_as_its_chance_says():
    softmax, random = SampledSoftmax(10_000 // np.arange(1, 41) ** 2, 8), np.random.default_rng(0)
    draws = np.array([softmax.draw(np.arange(3), random)["candidates"] for _ in range(4000)])
    assert np.all(np.diff(draws) > 0)
    assert softmax.chances[0] == 1
    np.testing.assert_allclose(np.bincount(draws.ravel()) / 4000, softmax.chances, atol=0.03)


def test_the_sampled_loss_is_close_to_the_full_one_on_average():
    model = random_language_model("subword")
    full, sampled = (
        np.mean([step(batch, 0.0)[0] for batch in batches_of(objective, 20)])
        for objective in (objective_of(model, samples) for samples in (0, 30))
        for step in [TrainStep(objective, TrainingOptions())]
    )
    assert sampled == pytest.approx(full, rel=0.03)
    assert sampled != full
