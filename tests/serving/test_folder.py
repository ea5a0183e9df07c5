import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import zoo
from tests.support import assert_close, probabilities, python, random_classifier, random_tagger
from zoo.serving import folder

TEXTS = ["a great film", "", "NAÏVE 영화 unheard-of"]


def saved(name="model", **options):
    model = random_classifier(**options)
    folder.save(model, path := folder.RUNS / name)
    return model, path


def forge(path, **edits):
    """Changes the config, the tokenizer or the weights, and makes the checksums fit."""
    parts = {
        name: json.loads((path / f"{name}.json").read_bytes()) for name in ("config", "tokenizer")
    }
    weights = safetensors.numpy.load_file(path / folder.WEIGHTS)
    for name, edit in edits.items():
        edit(parts.get(name, weights))
    folder.write(path, *(json.dumps(part).encode() for part in parts.values()), weights)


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
def test_a_forged_config_is_refused_before_anything_is_built(edit, message):
    _, path = saved()
    forge(path, config=edit)
    with pytest.raises(zoo.InputError, match=message):
        zoo.load(path)


@pytest.mark.parametrize("name", [folder.CONFIG, folder.TOKENIZER, folder.WEIGHTS])
def test_a_truncated_file_is_named(name):
    _, path = saved()
    (path / name).write_bytes((path / name).read_bytes()[:-20])
    with pytest.raises(zoo.InputError, match=f"{name} is damaged"):
        zoo.load(path)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (folder.CONFIG, b'"concat"', b'"mean"'),
        (folder.CONFIG, b'"bad"', b'"good"'),
        (folder.TOKENIZER, b'"great"', b'"grate"'),
    ],
)
def test_an_edit_that_would_change_the_answers_is_named(name, old, new):
    _, path = saved()
    (path / name).write_bytes((path / name).read_bytes().replace(old, new))
    with pytest.raises(zoo.InputError, match=f"{name} has changed"):
        zoo.load(path)


def test_one_wrong_bit_in_the_weights_is_found():
    _, path = saved()
    content = bytearray((path / folder.WEIGHTS).read_bytes())
    content[-4] ^= 1
    (path / folder.WEIGHTS).write_bytes(content)
    with pytest.raises(zoo.InputError, match="safetensors has changed"):
        zoo.load(path)


def test_windows_line_ends_are_no_edit():
    model, path = saved()
    (path / folder.CONFIG).write_bytes((path / folder.CONFIG).read_bytes().replace(b"\n", b"\r\n"))
    assert zoo.load(path).predict(TEXTS) == model.predict(TEXTS)


def test_half_precision_halves_the_weights_and_keeps_the_answers():
    model, path = saved(units=32)
    folder.save(model, half := Path("half"), "float16")
    assert (half / folder.WEIGHTS).stat().st_size < 0.55 * (path / folder.WEIGHTS).stat().st_size
    assert_close(probabilities(zoo.load(half), TEXTS), probabilities(model, TEXTS), 0.02)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"weights": lambda w: w["output/bias"].fill(np.nan)}, "not all finite"),
        ({"weights": lambda w: w.update({"output/bias": np.zeros(3, int)})}, "not all finite"),
        ({"tokenizer": lambda t: t.update(max_length=10**12)}, "out of range"),
        ({"tokenizer": lambda t: t["ngrams"].update(longest=10**9)}, "out of range"),
        ({"tokenizer": lambda t: t["ngrams"].update(pairs=[[2**70, 1]])}, "damaged"),
        ({"tokenizer": lambda t: t["characters"].update(marks=[[0, 60_000]] * 9_000)}, "order"),
        ({"tokenizer": lambda t: t["characters"]["expansions"].update(a="a" * 10**6)}, "too many"),
    ],
)
def test_forged_weights_and_tokenizers_are_refused(edits, message):
    _, path = saved()
    forge(path, **edits)
    with pytest.raises(zoo.InputError, match=message):
        zoo.load(path)


def test_no_folder_takes_far_more_memory_than_its_size():
    """Each would take many gigabytes, were it believed."""
    tags = [f"B-{number}" for number in range(50_000)]
    edits = {
        "wide": {"config": lambda c: c["encoder"].update(units=16_384, embedding_size=16_384)},
        "filters": {"config": lambda c: c["head"].update(filters=10**9, vector_size=10**9)},
        "tags": {"config": lambda c: c["head"]["tagset"].update(tags=tags)},
        "word": {"tokenizer": lambda t: t["lexicon"]["splitting"].update(wholes=["a." * 10**5])},
    }
    for name, edit in edits.items():
        folder.save(random_tagger(), Path(name))
        forge(Path(name), **edit)
    script = f"""
import resource, zoo
for name in {list(edits)}:
    try:
        print(len(zoo.load(name).predict(["a.a"])))
    except zoo.InputError:
        print("refused")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    *answers, kilobytes = python("-c", script).stdout.split()
    assert answers == ["refused", "refused", "refused", "1"]
    # A child inherits its parent's peak.
    assert int(kilobytes) <= max(2e6, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


@pytest.mark.parametrize("name", [folder.CONFIG, folder.TOKENIZER, folder.WEIGHTS])
def test_nothing_outside_the_folder_is_read(name):
    _, path = saved()
    outside = (path / name).rename(name).absolute()
    for make in (lambda: (path / name).symlink_to(outside), lambda: os.mkfifo(path / name)):
        make()
        with pytest.raises(zoo.InputError, match=f"{name} is not a plain file in its folder"):
            zoo.load(path)
        (path / name).unlink()


def test_a_link_to_a_folder_is_followed():
    model, path = saved()
    Path("latest").symlink_to(path)
    assert zoo.load("latest").predict(TEXTS) == model.predict(TEXTS)


def test_weights_that_are_not_finite_are_never_saved():
    model, path = saved()
    answers = model.predict(TEXTS)
    model.output.bias.assign([0, np.inf, 0])
    with pytest.raises(zoo.InputError, match="not finite"):
        folder.save(model, path)
    assert zoo.load(path).predict(TEXTS) == answers
