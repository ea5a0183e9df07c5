import numpy as np
import pytest

from tests.serving.server import serve, unusual_ops
from tests.support import assert_close, random_tagger, sightings
from zoo.serving.export import export

TEXTS = [
    ["Mr. Li didn't go to 北京!", "", "Zoe\u0308 \u1112\u1161\u11ab", "x" * 100_000],
    ["", " "],
    [],
    ["we met " * 150] + [" ".join(tokens) for tokens, _ in sightings(300)],
]
TOKENS = [["we", "don't", "New York"], ["Li", "", ""], ["", "", ""]]
TOO_LONG = [["a " * 100_001], ["a" * 3_200_001], ["a " * 50_000] + [""] * 200]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    vectors = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    vectors.write_text("we 1 2\nli 3 4\n")
    models = {
        "crf": random_tagger("IOB1", vectors=str(vectors)),
        "softmax": random_tagger("plain", crf=False, cell="lstm"),
    }
    paths = {name: export(model, tmp_path_factory.mktemp(name)) for name, model in models.items()}
    requests = [("tokens", {"tokens": TOKENS})]
    requests += [("serving_default", {"text": texts}) for texts in TEXTS + TOO_LONG]
    replies = serve(dict.fromkeys(paths.values(), requests))
    return {name: (models[name], path, replies[path]) for name, path in paths.items()}


@pytest.mark.parametrize("head", ["crf", "softmax"])
def test_a_server_answers_as_python_does(exports, head):
    model, path, replies = exports[head]
    assert unusual_ops(path) == set()
    ready = [list(filter(None, row)) for row in TOKENS]
    for texts, reply in zip([ready, *TEXTS], replies, strict=False):
        results = model.predict(texts)
        assert reply["length"] == [len(result.tokens) for result in results]
        for row, result in enumerate(results):
            filler = max(1, *reply["length"]) - len(result.tokens)
            assert reply["tokens"][row] == result.tokens + [""] * filler
            assert reply["tags"][row] == result.tags + [""] * filler
            assert_close(
                np.array(reply["confidences"][row]), np.pad(result.confidences, (0, filler))
            )


def test_a_request_past_a_limit_is_refused(exports):
    for reply in exports["crf"][2][-len(TOO_LONG) :]:
        assert "send it in parts" in reply["error"]
