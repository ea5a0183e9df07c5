import itertools
from collections import Counter

import numpy as np
import pytest

from tests.support import HEAD_CELLS, ON_JAX, assert_close, log_softmax, random_translator
from zoo.errors import InputError
from zoo.text.vocabulary import END, SPECIAL_COUNT

SOURCES = ["012", "5", "", "44301x2", "012345" * 3]


@pytest.fixture(scope="module")
def model():
    return random_translator(cell="lstm", skip="residual")


@pytest.fixture(scope="module")
def tiny():
    """Its subwords spell many texts in several ways."""
    model = random_translator("additive", "subword", [" a", "b", " ab", "\n"])
    # An early end is unlikely, so that a search must not stop at the first.
    bias = model.network.readout.biases[0]
    bias.assign(np.array([0, 0, -2, 1, 0, 0, 0], "float32"))
    return model


def next_token_scores(model, source, targets):
    """[targets, steps, vocabulary] log-probabilities, by teacher forcing."""
    previous = np.array([[END, *target] for target in targets])
    source = np.tile(model.tokenizer.encode(source), (len(targets), 1))
    return log_softmax(model.keras_model([source, previous]))


def spelled(model, ids):
    text = "".join(model.target_tokenizer.config.vocabulary[id_ - SPECIAL_COUNT] for id_ in ids)
    return text.removeprefix(" ").replace("\n ", "\n")


@pytest.mark.backends
def test_a_beam_of_one_is_greedy(model):
    for source in ["012", "44301x2"][: 1 if ON_JAX else 2]:
        ids = []
        while len(ids) < 4 and END not in ids:
            scores = next_token_scores(model, source, [ids])[0, -1]
            ids.append(SPECIAL_COUNT + scores[SPECIAL_COUNT:].argmax())
        assert model.predict(source, beam=1, max_tokens=4)[0].text == spelled(model, ids)


@pytest.mark.backends
def test_a_wide_beam_is_exhaustive_and_lists_no_text_twice(tiny):
    targets = list(itertools.product(range(END + 1, tiny.target_tokenizer.size), repeat=3))
    totals = {}
    for target, scores in zip(targets, next_token_scores(tiny, "012", targets), strict=True):
        for length in range(4):
            totals[target[:length]] = scores[range(length + 1), [*target[:length], END]].sum()
    for penalty, count in itertools.product([0.0, 1.0, 3.0], [1, 40]):
        best = {}
        for ids, total in totals.items():
            text = spelled(tiny, ids)
            best[text] = max(best.get(text, -np.inf), total / (len(ids) + 1) ** penalty)
        assert len(best) < len(totals)
        expected = sorted(best, key=best.get, reverse=True)[:count]
        options = {"beam": 90, "n_best": count, "max_tokens": 3, "length_penalty": penalty}
        [result] = tiny.predict("012", **options)
        assert [candidate.text for candidate in result.n_best] == expected
        assert_close(
            np.array([c.score for c in result.n_best]), np.array([*map(best.get, expected)])
        )


def test_a_list_is_as_long_as_there_are_texts(tiny):
    [result] = tiny.predict("012", n_best=30, max_tokens=1)
    assert sorted(candidate.text for candidate in result.n_best) == ["", "\n", "a", "ab", "b"]


@pytest.mark.parametrize(
    ("cell", "attention", "skip"),
    list(
        zip(
            HEAD_CELLS,
            itertools.cycle(["dot", "additive", "none"]),
            itertools.cycle(["dense", "highway"]),
            strict=False,
        )
    ),
)
def test_scores_are_those_of_teacher_forcing_whatever_the_batch(cell, attention, skip):
    model = random_translator(attention, "char", list("abc"), cell=cell, skip=skip, zoneout=0.1)
    together = model.predict(SOURCES, n_best=3)
    for source, result in zip(SOURCES, together, strict=True):
        [alone] = model.predict(source, n_best=3)
        assert [c.text for c in alone.n_best] == [c.text for c in result.n_best]
        for found in (*alone.n_best, *result.n_best):
            assert_close(found.log_probability, model.score(source, found.text)[0], 1e-4)
            assert_close(found.score, found.log_probability / (len(found.text) + 1))


def test_each_source_has_its_own_length_limit():
    model = random_translator()
    bias = model.network.readout.biases[0]
    bias.assign(np.where(np.arange(bias.shape[0]) == END, -50.0, 0).astype("float32"))
    results = model.predict(SOURCES, length_ratio=1.5, max_tokens=25)
    assert [len(result.tokens) - 1 for result in results] == [14, 11, 0, 20, 25]
    assert [result.finished for result in results] == [False, False, True, False, False]
    [longest] = model.predict("012", length_ratio=1000, max_tokens=100_000)
    assert len(longest.tokens) - 1 == model.target_tokenizer.config.max_length


@pytest.mark.backends
def test_each_token_has_attention_weights_over_the_real_source(model):
    for source, result in zip(SOURCES, model.predict(SOURCES), strict=True):
        assert ("".join(result.tokens), result.source_tokens) == (result.text, list(source))
        assert np.shape(result.attention) == (len(result.tokens), len(source))
        assert_close(np.sum(result.attention, axis=1), np.full(len(result.tokens), bool(source)))


def test_samples_follow_the_model_and_their_seeds(tiny):
    options = {"temperature": 1.0, "top_p": 1.0, "max_tokens": 1}
    samples = [result.text for result in tiny.predict(["012"] * 2000, **options)]
    chances = np.exp(next_token_scores(tiny, "012", [[]])[0, 0, END:])
    shares = [Counter(samples)[spelled(tiny, [END + i])] / 2000 for i in range(len(chances))]
    np.testing.assert_allclose(shares, chances / chances.sum(), atol=0.04)
    again = tiny.predict(["5", "012", "012"], **options, seed=7)
    assert [result.text for result in again[1:]] == samples[7:9]


def test_outer_space_is_ignored_and_nothing_gives_nothing(model):
    assert model.predict([" 012\r\n"]) == model.predict(["012"])
    assert (model.predict([]), model.predict(" ")[0].text) == ([], "")


def test_a_source_that_would_be_cut_is_refused(model):
    assert model.predict("1" * 40)[0].source_tokens == ["1"] * 40
    for text in ("1" * 41, "1" * 10_000_000):
        with pytest.raises(InputError, match="more than 40 tokens"):
            model.predict(text)
