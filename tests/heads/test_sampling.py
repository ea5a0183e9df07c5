import numpy as np
import pytest
from keras import ops

from zoo.heads.sampling import sample, seeded

pytestmark = pytest.mark.backends

CHANCES, ROWS = np.array([0.1, 0.4, 0.05, 0.25, 0.2]), 20_000


def draws(count=1, spacing=1, temperature=1.0, top_k=0, top_p=1.0):
    """[count, ROWS] ids: a row for each of a run of neighbouring seeds."""
    generators = seeded(ops.arange(ROWS, dtype="int32"), ops.ones((ROWS, 1), "int32"))
    logits = np.full((ROWS, 4 * spacing + 1), -1e30, np.float32)
    logits[:, ::spacing] = np.log(CHANCES)
    settings = {
        "temperature": ops.full((ROWS,), temperature, "float32"),
        "top_k": ops.full((ROWS,), top_k, "int32"),
        "top_p": ops.full((ROWS,), top_p, "float32"),
    }
    found = []
    for _ in range(count):
        ids, generators = sample(ops.array(logits), generators, settings)
        found.append(np.asarray(ids))
    return np.array(found)


def assert_drawn_from(ids, weights):
    expected = np.ravel(weights) / np.sum(weights)
    shares = np.bincount(ids, minlength=len(expected)) / len(ids)
    assert np.all(abs(shares - expected) <= 4 * np.sqrt(expected * (1 - expected) / len(ids)))


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, CHANCES),
        ({"temperature": 0.5}, CHANCES**2),
        ({"temperature": 0}, [0, 1, 0, 0, 0]),
        ({"temperature": 1e-30}, [0, 1, 0, 0, 0]),
        ({"top_k": 1}, [0, 1, 0, 0, 0]),
        ({"top_k": 2}, CHANCES * [0, 1, 0, 1, 0]),
        ({"top_k": 99}, CHANCES),
        ({"top_p": 0}, [0, 1, 0, 0, 0]),
        ({"top_p": 0.7}, CHANCES * [0, 1, 0, 1, 1]),
        ({"top_p": 0.7, "temperature": 0.5}, CHANCES**2 * [0, 1, 0, 1, 0]),
        ({"top_p": 0.9, "top_k": 3}, CHANCES * [0, 1, 0, 1, 1]),
    ],
)
def test_tokens_follow_the_tempered_and_limited_distribution(settings, weights):
    assert_drawn_from(draws(**settings)[0], weights)


def test_tokens_far_apart_in_a_larger_vocabulary_keep_their_chances():
    weights = np.zeros(401)
    weights[::100] = CHANCES * [1, 1, 0, 1, 1]
    assert_drawn_from(draws(spacing=100, top_k=4)[0], weights)


def test_successive_draws_and_neighbouring_seeds_are_independent():
    first, second = draws(2)
    assert_drawn_from(5 * first + second, np.outer(CHANCES, CHANCES))
    assert_drawn_from(5 * first[::2] + first[1::2], np.outer(CHANCES, CHANCES))


def test_logits_that_are_not_numbers_end_the_draw():
    settings = {"temperature": ops.ones(1), "top_k": ops.ones(1, "int32"), "top_p": ops.ones(1)}
    ids, _ = sample(ops.full((1, 5), np.nan), ops.ones((1, 3), "int32"), settings)
    assert 0 <= int(ids[0]) < 5
