from itertools import chain, pairwise, product

import keras
import numpy as np
import pytest

from tests.support import HEAD_CELLS, assert_close, log_softmax, random_tagger, sightings
from zoo import InputError
from zoo.data.batching import pad
from zoo.data.schemes import spans
from zoo.data.tagged import read_tagged
from zoo.heads.tagging.objective import Tagging
from zoo.options import TaggedOptions

TEXTS = ["we met  Zoe\u0308 in 北京, didn't we?", "", "x", "Mr. Li " * 3]


@pytest.mark.backends
@pytest.mark.parametrize("cell", HEAD_CELLS)
def test_a_text_gets_the_same_answer_in_any_company(cell):
    model = random_tagger(cell=cell)
    for text, among in zip(TEXTS, model.predict(TEXTS), strict=True):
        [alone] = model.predict(text)
        assert (alone.tokens, alone.tags) == (among.tokens, among.tags)
        assert_close(np.array(alone.confidences), np.array(among.confidences))
        assert len(alone.tags) == len(alone.confidences) == len(model.split(text))


@pytest.mark.parametrize(("scheme", "crf"), [("IOB1", True), ("BIO", False), ("plain", False)])
def test_tags_are_the_best_path_and_confidences_its_marginals(scheme, crf):
    model, tokens = random_tagger(scheme, crf), ["we", "Li", "北京"]
    network, tagset = model.keras_model, model.head.tagset
    scorer = keras.Model(network.input, network.get_layer("scores").output)
    scores = np.asarray(scorer(model.encode([tokens])[0][None]))[0]
    moves = np.where(tagset.allowed(), 0, -np.inf)
    moves += 0 if scheme == "plain" else network.get_layer("crf").transitions.numpy()
    paths = np.array(list(product(range(len(tagset.states)), repeat=3)))
    totals = [
        sum(scores[range(3), p]) + sum(moves[x] for x in pairwise([-1, *p, -1])) for p in paths
    ]
    tags = np.array([tagset.tags[tag] for tag, _ in tagset.states])[paths]
    chances, best = np.exp(log_softmax(totals)), tags[np.argmax(totals)]

    [result] = model.predict([tokens])
    assert result.tags == best.tolist()
    assert_close(np.array(result.confidences), chances @ (tags == best))
    gold = tags[np.argsort(totals)[-5]]
    loss = model.evaluate([(tokens, gold)])[1]["loss"]
    assert_close(loss, -np.mean(np.log(chances @ (tags == gold))))


@pytest.mark.parametrize("scheme", ["IOB1", "BIO", "BIOES"])
def test_even_random_weights_give_legal_tags_and_spans_that_are_slices(scheme):
    model = random_tagger(scheme, crf=scheme != "BIO")
    texts = TEXTS + ["  ".join(tokens) for tokens, _ in sightings(30, seed=1)]
    results = model.predict(texts)
    assert any(result.spans for result in results)
    for text, result in zip(texts, results, strict=True):
        assert model.head.tagset.in_scheme(result.tags) == result.tags
        for span, (first, after, kind) in zip(result.spans, spans(result.tags), strict=True):
            assert (span.text, span.type) == (text[span.start : span.end], kind)
            assert "".join(span.text.split()) == "".join(result.tokens[first:after])
            assert model.split(text[: span.start]) == result.tokens[:first]


def test_the_keras_model_gives_the_same_tags_also_from_a_keras_file(tmp_path):
    (tmp_path / "vectors.txt").write_text("we 1 2\nli 3 4\n")
    model = random_tagger(vectors="vectors.txt")
    model.keras_model.save("model.keras")
    outputs = keras.saving.load_model("model.keras")(pad(model.encode(TEXTS), len(TEXTS), 12))
    names = [model.tags[tag] for tag, _ in model.head.tagset.states]
    for states, result in zip(np.argmax(outputs, axis=-1), model.predict(TEXTS), strict=True):
        assert [names[state] for state in states[: len(result.tags)]] == result.tags
    assert_close(model.embed(TEXTS)[2], model.embed(["x"])[0])


@pytest.mark.parametrize("scheme", ["IOB1", "BIO"])
def test_an_epoch_has_every_token_once_in_rows_of_legal_tags(scheme):
    places = [(["Rome", "Oslo", "U.S."], ["B-LOC"] * 3)] * 30
    model, examples = (
        random_tagger(scheme),
        [pair for both in zip(sightings(30), places, strict=True) for pair in both] + places[:9],
    )
    examples[0] = tuple(list(chain(*parts)) for parts in zip(*examples, strict=True))
    data = read_tagged(examples, TaggedOptions())
    objective = Tagging(model, data, data, batch_size=7, max_length=20)
    batches = [batch for batch, _ in objective.epoch(np.random.default_rng(0))]
    rows = [
        r[ids > 0]
        for batch in batches
        for r, ids in zip(batch["states"], batch["ids"], strict=True)
    ]
    assert len(batches) == objective.steps_per_epoch
    assert sorted(np.concatenate(rows)) == sorted(model.head.tagset.state_ids(data.tags))
    assert max(map(len, rows)) < 100
    allowed = model.head.tagset.allowed()
    assert all(allowed[pair] for row in rows for pair in pairwise([-1, *row, -1]))


def test_what_is_not_text_or_is_too_long_is_refused():
    model = random_tagger()
    with pytest.raises(TypeError, match="text 1 is neither"):
        model.predict(["fine", None])
    for text in ("a " * 100_001, "a" * 3_200_001, ["a"] * 100_001):
        with pytest.raises(InputError, match="over 100,000 tokens"):
            model.predict([text])
