"""The shipped models, on texts whose answers any speaker or dictionary gives."""

import json
import tomllib
from pathlib import Path

import pytest

import zoo
from tests.support import ROOT, python, random_classifier, without
from zoo.serving import folder
from zoo.serving.folder import PRETRAINED, SHIPPED

ANSWERS = {
    "sentiment-en": {
        "A wonderful, moving film.": "positive",
        "A waste of two hours.": "negative",
        "This movie was good.": "positive",
        "This movie was not good.": "negative",
        "not bad at all": "positive",
    },
    "sentiment-ko": {"정말 재미있는 영화였어요": "1", "시간이 아깝다": "0"},
    "pos-en": {"Anna didn't fly.": "Anna/PROPN did/AUX n't/PART fly/VERB ./PUNCT"},
    "g2p-en": {"cat": "K AE T", "Shipping": "SH IH P IH NG"},
    "translate-en-fr": {
        "I am happy.": ("Je suis heureux.", "Je suis heureuse.", "Je suis content.")
    },
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_answers_by_name_from_any_folder(name):
    for text, result in zip(ANSWERS[name], zoo.load(name).predict(ANSWERS[name]), strict=True):
        right = ANSWERS[name][text]
        assert str(result) in ([right] if isinstance(right, str) else right), text


@pytest.mark.parametrize("name", ["lm-shakespeare", "lm-reviews-en"])
def test_a_language_model_prefers_english_word_order(name):
    right, shuffled = zoo.load(name).score(["I do not love this play.", "I play not this do love."])
    assert right > shuffled


def test_loading_prints_nothing():
    run = python("-c", "import zoo; zoo.load('sentiment-ko').predict(['a'])")
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")


def test_every_model_is_small_documented_and_packaged():
    files = [path for name in PRETRAINED for path in (SHIPPED / name).iterdir()]
    assert sum(path.stat().st_size for path in files) <= 25e6
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    assert settings["package-data"]["saved_models"] == [f"{name}/*" for name in PRETRAINED]
    for name in PRETRAINED:
        assert f"!/saved_models/{name}/" in (ROOT / ".gitignore").read_text()
        assert f"benchmarks.recipe {name} DATA" in (SHIPPED / name / "README.md").read_text("utf-8")


def test_list_shows_them_and_the_users_runs_without_a_framework():
    folder.save(random_classifier(), folder.RUNS / "mine")
    folder.save(random_classifier(), folder.RUNS / "\x1b[2Jbroken")
    (folder.RUNS / "\x1b[2Jbroken" / folder.CONFIG).write_text("{")
    (folder.RUNS / "notes").mkdir()
    absent = without("keras", "tensorflow", "jax")
    entries = list(
        map(json.loads, python("-m", "zoo", "list", "--json", env=absent).stdout.splitlines())
    )
    assert [entry["name"] for entry in entries] == [*PRETRAINED, "\x1b[2Jbroken", "mine"]
    assert all(entry["figure"] for entry in entries if entry["pretrained"])
    shown = python("-m", "zoo", "list", env=absent).stdout
    assert "is damaged" in shown
    assert "\x1b" not in shown


def test_a_path_comes_before_a_pretrained_name_which_no_run_can_take():
    folder.save(random_classifier(), Path("pos-en"))
    assert zoo.load("pos-en").task == "sentiment"
    run = python("-m", "tasks.sentiment", "--out", "saved_models/sentiment-en")
    assert "is a pretrained model's name" in run.stderr
