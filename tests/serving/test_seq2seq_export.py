import numpy as np
import pytest

from tests.serving.server import serve, unusual_ops
from tests.support import assert_close, random_translator
from zoo.options import DecodingOptions
from zoo.serving.export import export

SAMPLING = DecodingOptions(temperature=1.5, max_tokens=9)
MODELS = {
    "additive": {"tokens": "subword", "cell": "lstm", "dropout": 0.3},
    "none": {"tokens": "char", "bidirectional": False, "decoding": SAMPLING},
}
TEXTS = ["012", "", " 012\r\n", "5", "好 4", "012345" * 6]
BATCHES = [TEXTS, [""], [], [f"{n}" for n in range(300)]]
USUAL = vars(DecodingOptions(max_tokens=9))
ROWS = [
    USUAL | {"beam": 1},
    USUAL | {"beam": 30, "n_best": 4, "length_penalty": 2.0, "max_tokens": 5},
    USUAL | {"beam": 2, "n_best": 3, "length_ratio": 0.0, "max_tokens": 50},
    USUAL | {"temperature": 2.0, "top_k": 5, "seed": 3},
]
REFUSED = [
    ({"text": ["1" * 41]}, "at most 40 tokens"),
    ({"text": ["1" * 1_000_000]}, "at most 40 tokens"),
    ({"beam": [10**6]}, "beam must be at least 1 and at most 100"),
    ({"n_best": [10**9]}, "n_best must be"),
    ({"length_penalty": [float("nan")]}, "length_penalty must be"),
    ({"temperature": [1.0], "n_best": [2]}, "repeat the source"),
]


def generation(rows):
    return {"text": ["4102"] * len(rows)} | {name: [row[name] for row in rows] for name in USUAL}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    models = {kind: random_translator(kind, **options) for kind, options in MODELS.items()}
    paths = {kind: export(model, tmp_path_factory.mktemp(kind)) for kind, model in models.items()}
    requests = [
        *(("serving_default", {"text": texts}) for texts in BATCHES),
        ("generate", generation(ROWS)),
        *(("generate", generation([USUAL]) | inputs) for inputs, _ in REFUSED),
    ]
    answers = serve(dict.fromkeys(paths.values(), requests))
    return {kind: (models[kind], path, answers[path]) for kind, path in paths.items()}


def assert_same(answer, results):
    assert answer["text"] == [result.text for result in results]
    assert answer["finished"] == [result.finished for result in results]
    assert_close(np.array(answer["score"]), np.array([result.score for result in results]))


@pytest.mark.parametrize("kind", MODELS)
def test_a_server_writes_what_python_does(exports, kind):
    model, _, answers = exports[kind]
    for texts, answer in zip(BATCHES, answers, strict=False):
        assert_same(answer, model.predict(texts))


@pytest.mark.parametrize("kind", MODELS)
def test_each_row_of_a_request_has_its_own_options(exports, kind):
    model, _, answers = exports[kind]
    results = [model.predict("4102", **row)[0] for row in ROWS]
    assert_same(answers[4], results)
    for result, texts, scores in zip(
        results, answers[4]["texts"], answers[4]["scores"], strict=True
    ):
        missing = 4 - len(result.n_best)
        assert texts == [candidate.text for candidate in result.n_best] + [""] * missing
        assert_close(scores, [candidate.score for candidate in result.n_best] + [-1e30] * missing)


def test_requests_past_a_limit_are_refused_by_name(exports):
    for (_, message), answer in zip(REFUSED, exports["additive"][2][5:], strict=True):
        assert message in answer["error"]


@pytest.mark.parametrize("kind", MODELS)
def test_only_core_ops_are_used(exports, kind):
    assert unusual_ops(exports[kind][1]) == set()
