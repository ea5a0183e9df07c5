import json
import random
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from tasks import tagging
from tasks.tagging import Options, train
from tests.support import python, sightings, verses
from zoo.data.corpus import Corpus

SMALL = Options(layers=1, units=16, char_filters=16, max_steps=120, eval_every=60, dropout=0)
SMALL = replace(SMALL, learning_rate=0.02)


@pytest.mark.backends
def test_finds_names_that_it_never_saw_by_their_case():
    result = train(replace(SMALL, train=sightings(300), test=sightings(50, seed=1)))
    assert (result.notes["scheme"], result.model.head.crf) == ("BIO", True)
    assert result.test["f1"] > 0.95
    [tagged] = result.model.predict(["we met Анна  Бек где in Баден."])
    assert [(s.type, s.start, s.end) for s in tagged.spans] == [("PER", 7, 16), ("LOC", 24, 29)]


def test_unseen_words_are_tagged_by_their_endings_and_their_vectors():
    rng = random.Random(0)
    stems = list({"".join(rng.choices("abcdefgh", k=6)) for _ in range(900)})
    kinds = {stem: rng.choice(["ANIMAL", "PLANT"]) for stem in stems}
    Path("vectors.txt").write_text(
        "".join(
            f"{stem} {int(kind == 'PLANT')} {int(kind != 'PLANT')}\n"
            for stem, kind in kinds.items()
        )
    )

    def examples(stems):
        return [
            rng.sample([(stem, kinds[stem]), (f"{stem}다", "VERB"), (f"{stem}히", "ADV")], 3)
            for stem in stems
        ]

    train_set, test_set = (
        [list(zip(*row, strict=True)) for row in examples(part)]
        for part in (stems[100:], stems[:100])
    )
    result = train(replace(SMALL, train=train_set, test=test_set, vectors="vectors.txt"))
    assert (result.notes["scheme"], result.model.head.crf) == ("plain", False)
    assert result.test["unseen_accuracy"] > 0.97
    assert "known_accuracy" not in result.test


def test_without_data_it_restores_capitals_and_punctuation(monkeypatch):
    monkeypatch.setattr(tagging, "imdb_text", lambda: Corpus([verses(400)], "verses"))
    Path("plain.txt").write_text(verses(20, seed=1), "utf-8")
    result = train(replace(SMALL, valid="plain.txt"))
    assert result.model.evaluate("plain.txt") == (20, result.valid)
    assert result.valid["macro_f1"] >= result.notes["baseline"]["macro_f1"]
    assert str(result.model.predict(["THE cat, says meow twice"])[0]) == "The cat says meow, twice."
    assert re.findall(r"\w+", result.notes["sample"].lower()) == result.notes["given"].split()


def test_the_command_trains_on_a_file_and_the_suggested_commands_work(zoo_command):
    rows = (map("{} {}\n".format, *pair) for pair in sightings(200))
    Path("FILE").write_text("\n".join(map("".join, rows)), "utf-8")
    flags = ["--train", "FILE", "--no-crf", "--units", 16, "--layers", 1, "--max-steps", 150]
    run = python("-m", "tasks.tagging", *flags, "--learning-rate", 0.02, "--dropout", 0)
    assert run.returncode == 0, run.stderr
    assert "scheme BIO, under a softmax" in run.stderr
    assert re.search(r"PER +precision [\d.]+ +recall [\d.]+ +f1 [\d.]+ +support 20\n", run.stdout)
    predict, evaluate, *_ = map(shlex.split, re.findall(r"^  python (.*)", run.stdout, re.M))
    assert (
        zoo_command(*predict[2:-1], "we met Анна да in Баден.").decode()
        == "we/O met/O Анна/B-PER да/O in/O Баден/B-LOC ./O\n"
    )
    report = json.loads(zoo_command(*evaluate[2:], "--json", "--tag-column", 2))
    assert (report["examples"], report["test"]["support/LOC"]) == ({"test": 200}, 200)
