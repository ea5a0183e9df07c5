import math
from typing import get_args

import keras
import numpy as np
import pytest

from tests.support import (
    CELLS,
    ON_JAX,
    assert_close,
    probabilities,
    random_classifier,
    reviews,
)
from zoo import runtime
from zoo.data.batching import pad
from zoo.data.labels import UNSEEN
from zoo.heads.sentiment.metrics import classification_metrics
from zoo.types import PoolingKind

pytestmark = pytest.mark.backends


@pytest.mark.parametrize(
    ("cell", "pooling"), list(zip(CELLS, get_args(PoolingKind) * 2, strict=False))
)
def test_a_text_gets_the_same_answer_in_any_company(cell, pooling):
    model = random_classifier(pooling, cell=cell, layers=2, bidirectional=True, skip="dense")
    texts = ["great film", "", "the plot was awful and " * 4]
    alone = [probabilities(model, [text])[0] for text in texts]
    assert_close(list(probabilities(model, texts)), alone)
    assert not np.allclose(alone[0], alone[2])


@pytest.mark.parametrize("layer_norm", [False, True])
def test_projecting_each_token_once_changes_no_answer(layer_norm):
    model = random_classifier(layers=2, bidirectional=True, skip="highway", layer_norm=layer_norm)
    sequences = model.encode(["the film the film was great", "great great", ""])
    assert_close(model.logits(sequences), model.keras_model(pad(sequences, 3, 6)))


def test_last_pooling_takes_each_direction_where_it_ends():
    model = random_classifier("last", cell="lstm", layers=2, bidirectional=True)
    outputs = np.asarray(model.encoder(model.encode("a great film")[0][None]).outputs)[0]
    assert_close(model.embed(["a great film"])[0], np.r_[outputs[-1, :4], outputs[0, 4:]])


def test_results():
    model = random_classifier()
    [result] = model.predict("a great film")
    assert list(result.probabilities) == ["bad", "so-so", "좋다"]
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert result.label == max(result.probabilities, key=result.probabilities.get)
    assert model.predict([]) == []
    assert model.embed(iter(["a", ""])).shape == (2, 12)
    with pytest.raises(TypeError, match="text 1 is a float"):
        model.predict(["a", math.nan])


def test_the_network_is_traced_once_or_for_few_shapes(monkeypatch):
    model, traces = random_classifier(), []
    run = model.encoder.stack.run
    monkeypatch.setattr(model.encoder.stack, "run", lambda *a: traces.append(1) or run(*a))
    for length in range(25):
        model.predict(["film " * length])
    assert len(traces) == (5 if ON_JAX else 1)
    sizes = {size: runtime.backend().padded_size(size) for size in range(1_001)}
    assert all(max(size, 1) <= padded <= max(1.5 * size, 8) for size, padded in sizes.items())
    assert not ON_JAX or len(set(sizes.values())) <= 16


def test_the_network_round_trips_through_a_keras_file():
    model = random_classifier("attention", bidirectional=True, skip="residual").keras_model
    model.save("model.keras")
    ids = np.array([[2, 3, 0], [4, 5, 6]])
    assert_close(keras.saving.load_model("model.keras")(ids), model(ids))


def test_metrics_of_a_worked_example():
    chances = np.array([[0.8, 0.2], [0.6, 0.4], [0.3, 0.7], [0.9, 0.1]], "float32")
    metrics = classification_metrics(np.log(chances) + 3, np.array([0, 1, 1, UNSEEN]))
    expected = {
        "loss": -math.log(0.8 * 0.4 * 0.7) / 3,
        "accuracy": 0.5,
        "macro_f1": (1 / 2 + 2 / 3 + 0) / 3,
    }
    assert metrics == pytest.approx(expected, 1e-5)


def test_a_uniform_model_has_the_loss_of_chance_over_any_number_of_batches():
    model = random_classifier()
    model.keras_model.set_weights([0 * w for w in model.keras_model.get_weights()])
    count, metrics = model.evaluate(reviews(300, labels=model.labels))
    assert count == 300
    assert metrics["loss"] == pytest.approx(math.log(3))
