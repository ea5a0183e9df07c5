import random
from pathlib import Path

import numpy as np
import pytest

import zoo
from tasks import language_model, sentiment, tagging
from tests.support import (
    assert_close,
    log_softmax,
    normal,
    probabilities,
    python,
    random_classifier,
    random_language_model,
    random_tagger,
    random_translator,
    reviews,
    sightings,
    verses,
    without,
)
from zoo.heads.sentiment import probe
from zoo.serving import folder

UNTRAINED = {"max_steps": 1, "learning_rate": 0, "adversarial": 0, "pretrained": "source"}


def saved(model):
    folder.save(model, Path("source"))
    return model


def test_a_classifier_reads_as_both_towers_of_its_language_model_do():
    source = saved(random_language_model(bidirectional=True, layers=2, cell="lstm", coupled=True))
    model = sentiment.train(sentiment.Options(train=reviews(40), pooling="mean", **UNTRAINED)).model
    ids = model.encode([verses(1)])[0]
    assert ids.tolist() == source.encode([verses(1)])[0][1:].tolist()
    assert_close(model.vector_model(ids[None]), source.vector_model(ids[None]))


def test_a_classifier_keeps_its_output_only_for_the_same_labels():
    source = saved(random_classifier(pooling="max", ngrams=2))
    same = sentiment.train(sentiment.Options(train=reviews(60, labels=source.labels), **UNTRAINED))
    assert_close(
        probabilities(same.model, ["a great film"]), probabilities(source, ["a great film"])
    )

    other = sentiment.train(sentiment.Options(train=reviews(40), **UNTRAINED)).model
    assert other.labels == ["negative", "positive"]
    assert_close(other.embed(["a great film"]), source.embed(["a great film"]))


def test_topics_carry_a_label_to_words_that_no_labelled_text_has():
    rng, sides = random.Random(0), [[f"{side}{n}" for n in range(20)] for side in ("up", "down")]
    texts = [" ".join(rng.sample(sides[n % 2], 8)) for n in range(400)]
    small = {"units": 4, "embedding_size": 4, "max_steps": 5, "tokens": "word"}
    source = language_model.train(
        language_model.Options(train=texts, topics=1, out="source", **small)
    ).model
    before = source.encoder.embedding.table.numpy()

    few = [(" ".join(rng.sample(sides[n % 2][:5], 3)), n % 2) for n in range(40)]
    model = sentiment.train(sentiment.Options(train=few, pretrained="source", max_steps=5)).model
    assert [own.label for own in model.predict(" ".join(side[10:13]) for side in sides)] == [
        "0",
        "1",
    ]
    is_kept = (model.encoder.embedding.table.numpy() == before).all(axis=0)
    assert is_kept.tolist() == [False, False, False, True]


def test_the_output_is_the_penalised_optimum():
    features, targets = 3 + normal(30, 4), np.arange(30) % 3
    kernel, bias = probe.fit_output(features, targets, 3, topics=0)
    errors = np.exp(log_softmax(features @ kernel + bias)) - np.eye(3)[targets]
    centred = features - features.mean(axis=0)
    assert_close(centred.T @ errors, -0.5 * centred.var(axis=0).sum() * kernel, 0.01)


def test_a_tagger_takes_a_language_models_words_and_encoder():
    source = saved(random_language_model(bidirectional=True, layers=2))
    model = tagging.train(tagging.Options(train=sightings(40), **UNTRAINED)).model
    ids = source.tokenizer.encode("The cat says meow")[None]
    assert_close(model.embed(["The cat says meow"]), source.vector_model(ids))


def test_a_tagger_takes_new_tags():
    Path("vectors.txt").write_text("we 1 2\nmet 3 4\n")
    source = saved(random_tagger(vectors="vectors.txt"))
    cases = [(tokens, [str(own.istitle()) for own in tokens]) for tokens, _ in sightings(40)]
    model = tagging.train(tagging.Options(train=cases, **UNTRAINED)).model
    assert model.tags == ["False", "True"]
    assert_close(model.embed(["we met Анна"]), source.embed(["we met Анна"]))


@pytest.mark.parametrize(
    ("command", "make", "message"),
    [
        ("sentiment --cell gru", {"cell": "lstm"}, "has --cell lstm, and --pretrained takes"),
        ("sentiment --bidirectional", {}, "has no --bidirectional,"),
        ("sentiment --tokens char", {}, "drop your --tokens"),
        ("sentiment --vectors glove.txt", {}, "has no --vectors"),
        ("tagging --units 104", {}, "has --units 4,"),
        ("tagging", {"tokens": "char"}, "a tagger reads whole words"),
        ("sentiment", None, "is a seq2seq model"),
    ],
)
def test_a_conflict_is_refused_before_any_framework_loads(command, make, message):
    saved(random_translator() if make is None else random_language_model(**make))
    words = f"-m tasks.{command} --pretrained source".split()
    assert message in python(*words, env=without("keras", "tensorflow", "jax")).stderr


def test_a_conflict_is_refused_in_python_too():
    saved(random_language_model())
    with pytest.raises(zoo.InputError, match="drop your --layers"):
        sentiment.train(sentiment.Options(train=reviews(40), layers=3, **UNTRAINED))
