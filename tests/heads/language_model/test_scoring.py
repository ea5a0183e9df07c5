import keras
import numpy as np
import pytest

from tests.support import HEAD_CELLS, assert_close, log_softmax, random_language_model, verses
from zoo.heads.language_model import scoring
from zoo.heads.language_model.streams import SEGMENT, segments, to_stream
from zoo.text.vocabulary import END

pytestmark = pytest.mark.backends


def whole(model, stream):
    """Each target's log-probability from one call of the Keras model, for each direction."""
    ids = np.asarray(stream, np.int32)
    outputs = keras.tree.flatten(model.keras_model(ids[None]))
    forward, *backward = (log_softmax(logits[0]) for logits in outputs)
    places = np.arange(len(ids) - 1)
    return [forward[places, ids[1:]], *(own[places + 1, ids[:-1]] for own in backward)]


@pytest.mark.parametrize("cell", HEAD_CELLS)
def test_a_text_scores_the_same_whole_in_windows_and_beside_others(cell, monkeypatch):
    monkeypatch.setattr(scoring, "_MOST_TOKENS", 8)
    model = random_language_model(cell=cell, layers=2, skip="residual", tied=cell == "gru")
    texts = ["The cat", "", verses(3), "an unheard-of word"]
    expected = [whole(model, to_stream(model.tokenizer, [text]))[0].sum() for text in texts]
    assert_close(model.score(texts), np.array(expected))
    assert_close(model.score(texts[2]), np.array(expected[2:3]))


@pytest.mark.parametrize("cell", HEAD_CELLS)
def test_the_loss_holds_over_20_000_steps_of_carried_state(cell):
    model = random_language_model("char", cell=cell)
    [(_, scores)] = model.scorers[0]([to_stream(model.tokenizer, [verses(4) * 300])])
    early, *_, late = scores.reshape(30, -1).mean(axis=1)
    assert len(scores) > 20_000
    assert late == pytest.approx(early, rel=0.02)


def test_a_score_counts_one_end_token():
    model = random_language_model("space", "line")
    ids = [END, model.tokenizer.ids[" The"], END]
    assert_close(list(model.score(["The", "The\n"])), [whole(model, ids)[0].sum()] * 2)
    assert model.score([]).shape == (0,)


def test_figures_are_means_over_every_token_in_each_direction():
    model = random_language_model(cell="lstm", bidirectional=True, layers=2)
    text = verses(12) + "The yak"
    count, metrics = model.evaluate([text])
    forward, backward = (-own.mean() for own in whole(model, to_stream(model.tokenizer, [text])))
    assert count == len(model.tokenizer.tokens(text)) + 1
    expected = {
        "loss": forward,
        "perplexity": np.exp(forward),
        "bits_per_token": forward / np.log(2),
        "backward_loss": backward,
        "backward_perplexity": np.exp(backward),
        "unknown_rate": 1 / count,
    }
    assert metrics == pytest.approx(expected, rel=1e-5)


def test_a_long_text_in_segments_scores_as_in_one_pass():
    model = random_language_model("char")
    stream = to_stream(model.tokenizer, [verses(200)])
    [(_, scores)] = model.scorers[0]([stream])
    assert len(stream) > 2 * SEGMENT
    assert model.measure(stream)["loss"] == pytest.approx(-scores.mean(), rel=1e-5)


def test_a_sample_covers_the_whole_text_evenly():
    model = random_language_model("char")
    stream = to_stream(model.tokenizer, [verses(1500), "says " * 8000])
    sampled = scoring.stream_metrics(model.scorers, stream, sampled=True)
    assert sampled["loss"] == pytest.approx(model.measure(stream)["loss"], rel=0.01)


@pytest.mark.parametrize("tokens", [1, SEGMENT - 1, SEGMENT, SEGMENT + 1, 3 * SEGMENT + 7])
def test_segments_score_every_token_once(tokens):
    scored = [part[-count:] for part, count in segments(np.arange(tokens + 1))]
    assert np.concatenate(scored).tolist() == list(range(1, tokens + 1))


def test_a_uniform_models_perplexity_is_the_vocabulary_size():
    model = random_language_model(bidirectional=True)
    model.keras_model.set_weights([0 * weight for weight in model.keras_model.get_weights()])
    _, metrics = model.evaluate([verses(300), "short"])
    assert_close(
        [metrics["perplexity"], metrics["backward_perplexity"]], [model.tokenizer.size] * 2
    )


@pytest.mark.parametrize("skip", ["none", "residual", "highway", "dense"])
def test_neither_direction_sees_its_target(skip):
    model = random_language_model(bidirectional=True, layers=2, skip=skip, tied=False)
    ids = np.array([[3, 4, 5, 6, 7], [3, 4, 9, 6, 7]], np.int32)
    forward, backward = (np.asarray(logits) for logits in model.keras_model(ids))
    assert (abs(forward[0] - forward[1]).max(1) > 1e-6).tolist() == [0, 0, 1, 1, 1]
    assert (abs(backward[0] - backward[1]).max(1) > 1e-6).tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("tied", [True, False])
def test_the_keras_model_round_trips_with_its_tie(tied):
    model = random_language_model(tied=tied, bidirectional=True).keras_model
    model.save("model.keras")
    loaded, ids = keras.saving.load_model("model.keras"), np.array([[2, 3, 4]], np.int32)
    assert loaded.count_params() == model.count_params()
    assert_close(loaded(ids), model(ids))


def test_a_texts_vector_does_not_depend_on_its_neighbours():
    model = random_language_model(bidirectional=True)
    assert_close(model.embed(["The cat", verses(2), ""])[:1], model.embed(["The cat"]))
