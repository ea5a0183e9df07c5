import numpy as np
import pytest
import tensorflow as tf

from tests.serving.server import serve, unusual_ops
from tests.support import assert_close, random_language_model, verses
from zoo.serving.export import export

MODELS = {
    "char": {"cell": "lstm", "layers": 2, "skip": "dense", "tied": False, "dropout": 0.3},
    "word": {"cell": "gru", "ends": "file", "bidirectional": True, "embedding_dropout": 0.1},
    "subword": {"cell": "highway", "units": 600, "embedding_size": 2, "weight_drop": 0.1},
    "space": {"cell": "mingru", "ends": "line"},
}
TEXTS = ["The cat", "", "The ", "nai\u0308ve 오리\r\n", "The cat", "\n", "好 \n ", verses(2)]
PROMPTS = [TEXTS, [""], [], ["cat " * 200_000, *(f"The {n}" for n in range(300))]]
SETTINGS = [
    {"temperature": 0.0, "top_k": 0, "top_p": 1.0, "max_tokens": 3, "seed": 0},
    {"temperature": 2.0, "top_k": 5, "top_p": 1.0, "max_tokens": 20, "seed": 1},
    {"temperature": 1.0, "top_k": 0, "top_p": 0.5, "max_tokens": 9, "seed": 2**31 - 1},
]
REFUSED = [
    ("score", {"text": ["The cat " * 200]}, "at most 100 tokens"),
    ("score", {"text": ["x" * 1_000_000]}, "at most 100 tokens"),
    ("generate", {"max_tokens": [10**6]}, "max_tokens must be at least 1"),
    ("generate", {"temperature": [-1.0]}, "temperature must be at least 0"),
]


def generation(rows):
    return {"text": ["The"] * len(rows)} | {name: [row[name] for row in rows] for name in rows[0]}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    models = {kind: random_language_model(kind, max_length=100, **o) for kind, o in MODELS.items()}
    # Random weights this wide would make the cell chaotic, and rounding would then decide the text.
    wide = models["subword"].keras_model
    wide.set_weights([w / 30 if len(w) == 600 else w for w in wide.get_weights()])
    paths = {kind: export(model, tmp_path_factory.mktemp(kind)) for kind, model in models.items()}
    usual = {"score": {}, "generate": generation(SETTINGS[:1])}
    requests = [
        *(("serving_default", {"text": texts}) for texts in PROMPTS),
        *(("score", {"text": texts}) for texts in PROMPTS[:3]),
        ("generate", generation(SETTINGS)),
        *((name, usual[name] | inputs) for name, inputs, _ in REFUSED),
    ]
    answers = serve(dict.fromkeys(paths.values(), requests))
    return {kind: (models[kind], path, answers[path]) for kind, path in paths.items()}


def as_columns(results):
    return {"text": [r.text for r in results], "finished": [r.finished for r in results]}


@pytest.mark.parametrize("kind", MODELS)
def test_a_server_writes_what_python_does(exports, kind):
    model, _, answers = exports[kind]
    assert answers[:4] == [as_columns(model.predict(texts)) for texts in PROMPTS]
    assert answers[7] == as_columns([model.predict("The", **row)[0] for row in SETTINGS])


@pytest.mark.parametrize("kind", MODELS)
def test_a_server_scores_as_python_does(exports, kind):
    model, _, answers = exports[kind]
    for texts, answer in zip(PROMPTS, answers[4:7], strict=False):
        assert_close(np.array(answer["log_probability"]), model.score(texts), 1e-4)
    assert answers[4]["tokens"][:2] == [len(model.tokenizer.tokens(TEXTS[0])) + 1, 1]


@pytest.mark.parametrize("kind", MODELS)
def test_requests_past_a_limit_are_refused_by_name(exports, kind):
    for (*_, message), answer in zip(REFUSED, exports[kind][2][8:], strict=True):
        assert message in answer["error"]


@pytest.mark.parametrize("kind", MODELS)
def test_only_core_ops_are_used(exports, kind):
    assert unusual_ops(exports[kind][1]) == set()


def test_weights_are_stored_once(exports):
    model, path, _ = exports["subword"]
    size = sum(file.stat().st_size for file in path.rglob("*"))
    assert 0 < size - 4 * model.keras_model.count_params() < 3_000_000


def test_a_client_that_holds_the_state_streams_the_same_text(exports):
    model, path, _ = exports["char"]
    served = tf.saved_model.load(str(path)).signatures
    cursor = served["start"](text=tf.constant(["The", ""]), seed=tf.constant([4, 4]))
    settings = {"temperature": [1.5] * 2, "top_k": [0] * 2, "top_p": [0.9] * 2}
    texts = np.array([b"", b""], object)
    for _ in range(12):
        step = served["step"](**cursor, **{name: tf.constant(v) for name, v in settings.items()})
        cursor, texts = {name: step[name] for name in cursor}, texts + step["text"].numpy()
    expected = model.predict(["The", ""], temperature=1.5, top_p=0.9, seed=4)
    assert [text.decode() for text in texts] == [result.text for result in expected]
