import json
from pathlib import Path

import pytest
import safetensors.numpy

import zoo
from tests.support import assert_close, probabilities, random_classifier
from zoo.serving import folder

TEXTS = ["a great film", "", "NAÏVE 영화 unheard-of"]


def saved(name="model", **options):
    model = random_classifier(**options)
    with folder.claimed(None, name) as path:
        folder.save(model, path)
    return model, path


@pytest.mark.backends
@pytest.mark.parametrize(
    "options",
    [
        {
            "cell": "lstm",
            "coupled": True,
            "layer_norm": True,
            "pooling": "attention",
            "zoneout": 0.2,
        },
        {"cell": "highway", "depth": 3, "layers": 2, "bidirectional": True, "skip": "highway"},
        {"cell": "gru", "reset_gate": False, "tokens": "subword", "ngrams": 2},
    ],
)
def test_a_loaded_model_answers_as_the_saved_one(options):
    model, _ = saved(**options)
    assert len(model.named_weights()) == len(model.keras_model.weights)
    assert_close(probabilities(zoo.load("model"), TEXTS), probabilities(model, TEXTS), 0)


def test_weights_have_the_documented_names():
    _, path = saved(cell="residual", skip="residual", pooling="attention")
    assert set(safetensors.numpy.load_file(path / folder.WEIGHTS)) == {
        "embedding/table",
        *(f"cell_0/{name}" for name in ("kernel", "recurrent_kernel_0", "bias", "rate")),
        "skip_0/projection",
        "pooling/query",
        "output/kernel",
        "output/bias",
    }


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c.update(format=2, encoder=None), "newer rnn-zoo"),
        (lambda c: c.pop("task"), "'task' is missing"),
        (lambda c: c["encoder"].update(units="4"), "encoder.units"),
        (lambda c: c["encoder"].update(colour=1), "encoder.colour"),
        (lambda c: c["encoder"].update(cell="os.system"), "unknown cell .*--import"),
        (lambda c: c["encoder"].update(units=16_000, layers=60), r"cell_0/bias is \(2, 12\)"),
        (lambda c: c["head"]["labels"].pop(), "output/bias"),
    ],
)
def test_an_edited_config_is_refused_before_anything_is_built(edit, message):
    _, path = saved()
    config = json.loads((path / folder.CONFIG).read_bytes())
    edit(config)
    (path / folder.CONFIG).write_text(json.dumps(config))
    with pytest.raises(zoo.InputError, match=message):
        zoo.load(path)


@pytest.mark.parametrize("name", [folder.CONFIG, folder.TOKENIZER, folder.WEIGHTS])
def test_a_truncated_file_is_named(name):
    _, path = saved()
    (path / name).write_bytes((path / name).read_bytes()[:-20])
    with pytest.raises(zoo.InputError, match=f"{name} is damaged"):
        zoo.load(path)


def test_runs_never_share_a_folder():
    with folder.claimed(None, "run") as first, folder.claimed(None, "run") as second:
        assert (first.name, second.name) == ("run", "run-2")
        with pytest.raises(zoo.InputError, match="already holds"), folder.claimed(str(first), ""):
            pass
    assert not list(Path("saved_models").iterdir())
