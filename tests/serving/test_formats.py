"""Folders that earlier versions wrote must open, and answer as they did then.

Never change those in formats/. A new format gets a folder beside them, from
`python -m tests.serving.test_formats`.
"""

import json
from dataclasses import asdict
from pathlib import Path

import keras
import pytest

import zoo
from tasks.compare import TASKS
from tests.support import DATA
from zoo.serving.folder import FORMAT
from zoo.training.history import read_history

FORMATS = Path(__file__).with_name("formats")
TEXTS = ["a great film", "We met Анна Бек in Клан.", "The naïve cow", "2503", ""]
SMALL = {"units": 8, "embedding_size": 6, "max_steps": 80, "learning_rate": 0.03}
OPTIONS = {
    "sentiment": {"bidirectional": True, "ngrams": 2, "pooling": "attention", "skip": "highway"},
    "tagging": {"cell": "highway", "layers": 1, "char_filters": 6},
    "language_model": {
        "bidirectional": True,
        "tokens": "subword",
        "max_tokens": 9,
        "temperature": 0,
    },
    "seq2seq": {"layer_norm": True, "layers": 1, "max_tokens": 12},
}


def answers(model):
    results = [asdict(result) for result in model.predict(TEXTS)]
    return {"results": results, "vectors": model.embed(TEXTS).tolist()}


@pytest.mark.backends
@pytest.mark.parametrize(
    "folder", sorted(FORMATS.glob("*/*/")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_stored_model_answers_as_it_did(folder):
    stored = json.loads(folder.with_suffix(".json").read_bytes())
    found = keras.tree.flatten(answers(zoo.load(folder)))
    assert found == pytest.approx(keras.tree.flatten(stored), abs=1e-4)
    assert read_history(folder)


def test_the_current_format_is_kept_for_every_task():
    assert {path.name for path in FORMATS.glob(f"{FORMAT}/*/")} == set(TASKS)


if __name__ == "__main__":
    for name, kind in TASKS.items():
        out = (FORMATS / str(FORMAT) / name).relative_to(Path.cwd())
        options = kind.options_type(train=DATA[name], out=str(out), **SMALL | OPTIONS[name])
        out.with_suffix(".json").write_text(json.dumps(answers(kind.run(options).model)) + "\n")
