import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tasks.command import read_recipe
from tasks.sentiment import Options, SentimentTask, train
from tests.support import CELLS, ON_JAX, assert_close, reviews
from zoo import InputError

SMALL = Options(
    train=reviews(120), units=8, max_steps=60, learning_rate=0.02, eval_every=30, adversarial=0
)


@pytest.mark.parametrize("cell", CELLS)
def test_every_cell_learns_three_classes(cell):
    labels = ("bad", "good", "so-so")
    data = {"train": reviews(150, labels=labels), "test": reviews(60, 1, labels)}
    result = train(replace(SMALL, cell=cell, **data))
    assert result.test["accuracy"] > 0.95
    assert [r.label for r in result.model.predict(["a great film", "an awful film"])] == [
        "good",
        "bad",
    ]


@pytest.mark.backends
def test_the_same_seed_gives_the_same_model_in_a_folder_of_its_own():
    options = replace(
        SMALL, bidirectional=not ON_JAX, zoneout=0.1, weight_drop=0.1, adversarial=0.1, max_steps=1
    )
    results = [train(replace(options, seed=seed)) for seed in (1, 1, 2)]
    first, again, other = ((r.folder / "weights.safetensors").read_bytes() for r in results)
    assert first == again != other
    assert len({result.folder for result in results}) == 3


@pytest.mark.backends
def test_trains_in_bfloat16_and_saves_in_float32():
    result = train(
        replace(SMALL, precision="bfloat16", skip="highway", pooling="attention", layer_norm=True)
    )
    assert result.valid["accuracy"] > 0.9
    assert result.model.keras_model(np.array([[2]])).dtype == np.float32


def test_defaults_find_a_rare_class():
    examples = reviews(800)
    skewed = examples[0::2][:380] + examples[1::2][:20]
    assert train(Options(train=skewed, test=reviews(100, 1))).test["macro_f1"] > 0.9


def test_only_training_text_shapes_the_vocabulary():
    examples = [(f"{text} only{index}", label) for index, (text, label) in enumerate(reviews(100))]
    result = train(replace(SMALL, train=examples, test=[("unheard", "positive")], max_steps=1))
    vocabulary = result.model.tokenizer.ids
    assert result.examples == {"train": 90, "valid": 10, "test": 1}
    assert sum(token.startswith("only") for token in vocabulary) == 90
    assert "unheard" not in vocabulary


def test_vectors_set_the_embedding_and_bring_their_words():
    Path("vectors.txt").write_text("superb 1 2 3\ngreat 1 2 4\n")
    model = train(replace(SMALL, vectors="vectors.txt", max_steps=2, embedding_rate=0)).model
    table = model.encoder.embedding.get_weights()[0]
    assert_close(table[model.tokenizer.ids["superb"]], np.array([1, 2, 3]))
    assert_close(table[model.tokenizer.ids["great"]], np.array([1, 2, 4]))
    with pytest.raises(InputError, match="3 dimensions, not 5"):
        train(replace(SMALL, vectors="vectors.txt", embedding_size=5))


def test_the_folder_has_a_history_and_a_card_whose_options_are_a_recipe():
    result = train(SMALL)
    history = list(map(json.loads, (result.folder / "history.jsonl").read_text().splitlines()))
    assert [line["step"] for line in history] == [30, 60]
    assert any(line["valid"] == pytest.approx(result.valid) for line in history)
    card = (result.folder / "README.md").read_text()
    Path("again.toml").write_text("\n".join(re.findall(r"\w+ = .*", card)))
    settled = SentimentTask.with_model_defaults(SMALL)
    assert Options(train=SMALL.train, **read_recipe(Path("again.toml"), Options)) == settled
    assert "awful" not in card
