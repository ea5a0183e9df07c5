"""The CRF against the sum over every sequence of tags."""

import re
from itertools import pairwise, product

import keras
import numpy as np
import pytest
from keras import ops

from tests.support import assert_close, gradients, normal, randomize
from zoo import runtime
from zoo.layers import CRF, CRFLoss, CRFMarginals

# The legal orders of each scheme, written on their own: one letter a tag, capitals for one type.
SCHEMES = {
    "plain": ("abc", ["NOUN", "VERB", "X"], ".*"),
    "BIO": ("oBIbi", ["O", "B-X", "I-X", "B-Y", "I-Y"], "(o|BI*|bi*)*"),
    "IOB1": ("oBIbi", ["O", "B-X", "I-X", "B-Y", "I-Y"], "(o|I[BI]*|i[bi]*)*"),
    "BIOES": ("oBIESs", ["O", "B-X", "I-X", "E-X", "S-X", "S-Y"], "(o|BI*E|S|s)*"),
}
MASK = np.array([[1, 1, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 0]], bool)
ON_BOTH = [pytest.param("BIOES", marks=pytest.mark.backends), "BIO", "IOB1", "plain"]


def brute_force(scheme, scores, transitions):
    """Every legal path through one row's real steps, and its score."""
    letters, _, legal = SCHEMES[scheme]
    paths = [
        path
        for path in product(range(len(letters)), repeat=len(scores))
        if re.fullmatch(legal, "".join(letters[tag] for tag in path))
    ]
    scores, transitions = scores.astype(float), transitions.astype(float)
    totals = [
        sum(scores[step, tag] for step, tag in enumerate(path))
        + sum(transitions[pair] for pair in pairwise([-1, *path, -1]) if path)
        for path in paths
    ]
    return np.array(paths, int), np.array(totals, float)


def random_crf(scheme, scale=1):
    crf = randomize(CRF(SCHEMES[scheme][1], scheme))
    scores = scale * normal(*MASK.shape, crf.count, seed=9)
    return crf, np.where(MASK[..., None], scores, np.float32("nan"))


@pytest.mark.parametrize("scheme", ON_BOTH)
def test_partition_best_path_and_marginals_equal_brute_force(scheme):
    crf, scores = random_crf(scheme)
    methods = (crf.log_partition, crf.best_path, crf.marginals)
    shapes = {"scores": keras.KerasTensor(scores.shape)}
    run = runtime.backend().traced(
        lambda given: [method(given["scores"], MASK) for method in methods], shapes, crf.variables
    )
    # The larger scores are beyond what exp can hold.
    for scale in (1, 30, 300):
        partitions, best, marginals = map(np.asarray, run({"scores": scale * scores}))
        for row, real in enumerate(MASK):
            paths, totals = brute_force(scheme, scale * scores[row, real], crf.transitions.numpy())
            partition = np.logaddexp.reduce(totals)
            expected = np.tensordot(np.exp(totals - partition), np.eye(crf.count)[paths], 1)
            assert_close(partitions[row], partition)
            assert_close(marginals[row, real], expected, 1e-4)
            assert best[row, real].tolist() == paths[totals.argmax()].tolist()
        assert not best[~MASK].any()
        assert not marginals[~MASK].any()


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("scheme", ON_BOTH[:2])
def test_the_likelihood_and_its_gradient_equal_brute_force(scheme, scale):
    crf, scores = random_crf(scheme, scale)
    weights, tags = np.float32([1, 2, 3, -1, 0.5]), np.full(MASK.shape, 99)
    value, d_scores, d_transitions = 0, np.zeros(scores.shape), np.zeros(crf.allowed.shape)
    for row, real in enumerate(MASK):
        paths, totals = brute_force(scheme, scores[row, real], crf.transitions.numpy())
        logs, gold = totals - np.logaddexp.reduce(totals), len(paths) // 2
        tags[row, real], value = paths[gold], value + weights[row] * logs[gold]
        for index, path in enumerate(paths if real.any() else []):
            share = weights[row] * ((index == gold) - np.exp(logs[index]))
            d_scores[row, real, path] += share
            np.add.at(d_transitions, ([-1, *path], [*path, -1]), share)

    def total(scores):
        return ops.sum(weights * crf.log_likelihood(scores, tags, MASK))

    assert_close(gradients(crf, total, scores), (value, [d_scores, d_transitions]), 2e-4)


def test_a_forbidden_order_is_impossible():
    crf = CRF(["O", "B-X", "I-X"])
    scores = np.float32([[[0, 0, 1e6], [1e6, 0, 0], [0, 1, 1e6]]])
    assert np.asarray(crf.log_likelihood(scores, [[2, 0, 0]]))[0] == -np.inf
    path = "".join("oBI"[tag] for tag in np.asarray(crf.best_path(scores))[0])
    assert re.fullmatch(SCHEMES["BIO"][2], path)


def test_marginals_stay_exact_along_a_long_text():
    crf, scores = CRF(3), 20 + normal(1, 5_000, 3)
    run = runtime.backend().traced(
        lambda given: crf.marginals(given["x"]), {"x": keras.KerasTensor(scores.shape)}, []
    )
    # With zero transitions the steps are independent.
    assert_close(run({"x": scores}), ops.softmax(scores))


@pytest.mark.backends
def test_learns_in_stock_fit_and_goes_on_from_a_keras_file():
    # Tags alternate, and only the first token says with which: the transitions must do the work.
    random = np.random.default_rng(0)
    first, lengths = random.integers(2, size=(64, 1)), random.integers(1, 7, size=(64, 1))
    real = np.arange(6) < lengths
    ids, tags = np.where(np.arange(6) == 0, first + 1, 3) * real, (first + np.arange(6)) % 2
    inputs, crf = keras.Input((None,), dtype="int32"), CRF(2)
    scores = keras.layers.Embedding(4, 2, mask_zero=True)(inputs)
    model = keras.Model(inputs, crf(scores))
    model.compile(keras.optimizers.Adam(0.1), loss=CRFLoss(crf), metrics=["accuracy"])
    # On JAX, Keras gives metrics no mask, so the padding must be tag 0 to count as right.
    assert model.fit(ids, tags * real, epochs=15, verbose=0).history["accuracy"][-1] == 1

    assert np.array_equal(np.argmax(model(ids), axis=-1), tags * real)
    keras.Model(inputs, CRFMarginals(crf)(model.output)).save("marginals.keras")
    marginals = keras.saving.load_model("marginals.keras")(ids)
    assert_close(marginals, crf.marginals(model.layers[1](ids), real))
    model.save("model.keras")
    loaded = keras.saving.load_model("model.keras")
    assert loaded.loss.crf is loaded.layers[-1]
    likelihood = crf.log_likelihood(model.layers[1](ids), tags, real)
    assert_close(loaded.evaluate(ids, tags, 64, verbose=0)[0], -np.sum(likelihood) / real.sum())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: CRF(3)(normal(1, 2, 4)), r"put a Dense\(3\) before"),
        (lambda: CRF(3, "BIO"), "needs the names"),
        (lambda: CRF(["O", "B"], "bio"), "must be one of"),
        (lambda: CRF(3, allowed=np.ones((3, 3))), "4 rows"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
