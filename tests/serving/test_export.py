from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tests.serving.server import serve, unusual_ops
from tests.support import (
    assert_close,
    probabilities,
    random_classifier,
    random_language_model,
    randomize,
    reviews,
)
from zoo.heads.sentiment.predictor import Classifier, Head
from zoo.options import EncoderOptions
from zoo.serving.export import export

MODELS = {
    "rnn": {"tokens": "space", "pooling": "last", "skip": "residual"},
    "lstm": {"tokens": "subword", "pooling": "concat", "layer_norm": True, "zoneout": 0.1},
    "gru": {"tokens": "word", "pooling": "max", "bidirectional": True, "weight_drop": 0.1},
    "highway": {"tokens": "char", "ngrams": 3, "pooling": "attention", "skip": "highway"},
    "residual": {"pooling": "mean", "layers": 2, "skip": "dense"},
    "mingru": {},
}
REQUESTS = [
    ["A GREAT film!", "", "nai\u0308ve \u110b\u1167\u11bc\u1112\u116a 好", "x" * 1_000_000],
    ["", ""],
    [],
    ["plot " * 200_000] + [text for text, _ in reviews(600)],
]


def fine_tuned():
    """With a language model's tokens, towers and topics."""
    tokenizer = random_language_model(max_length=200).tokenizer
    encoder = EncoderOptions(units=4, layers=2, bidirectional=True)
    model = Classifier(tokenizer, encoder, Head(["a", "b"], "mean", "top", topics=2))
    randomize(model.keras_model)
    return model


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    models = {cell: random_classifier(cell=cell, max_length=200, **o) for cell, o in MODELS.items()}
    models["fine-tuned"] = fine_tuned()
    paths = {cell: export(model, tmp_path_factory.mktemp(cell)) for cell, model in models.items()}
    requests = [("serving_default", {"text": texts}) for texts in REQUESTS]
    answers = serve(dict.fromkeys(paths.values(), requests))
    return {cell: (models[cell], path, answers[path]) for cell, path in paths.items()}


@pytest.mark.parametrize("cell", [*MODELS, "fine-tuned"])
def test_a_server_answers_as_python_does(exports, cell):
    model, _, answers = exports[cell]
    for texts, answer in zip(REQUESTS, answers, strict=True):
        assert answer["label"] == [result.label for result in model.predict(texts)]
        assert answer["labels"] == [model.labels] * len(texts)
        assert_close(np.array(answer["probabilities"]), probabilities(model, texts))


@pytest.mark.parametrize("cell", [*MODELS, "fine-tuned"])
def test_only_core_ops_are_used(exports, cell):
    assert unusual_ops(exports[cell][1]) == set()


def test_versions_count_up_and_weights_are_stored_once():
    small = random_classifier()
    model = Classifier(small.tokenizer, EncoderOptions(units=512), small.head)
    Path("out/7").mkdir(parents=True)
    path = export(model, "out")
    assert sorted(Path("out").iterdir()) == [Path("out/7"), Path("out/8")]
    size = sum(file.stat().st_size for file in path.rglob("*"))
    assert 0 < size - 4 * model.keras_model.count_params() < 1_000_000
    served = tf.saved_model.load(str(path)).signatures["serving_default"](text=tf.constant(["a"]))
    assert_close(served["probabilities"], probabilities(model, ["a"]))
