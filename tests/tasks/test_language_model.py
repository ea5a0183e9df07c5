import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tasks.language_model import Options, prepare, train
from tests.support import ROOT, python, verses, without
from zoo.text.vocabulary import UNKNOWN

QUICK = {"units": 24, "embedding_size": 12, "max_steps": 400, "learning_rate": 0.03}
QUICK |= {"batch_size": 8, "bptt": 8, "dropout": 0.0, "eval_every": 200}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]


def test_both_directions_reach_the_entropy_of_the_source():
    result = train(Options(train=[verses(400)], tokens="space", bidirectional=True, **QUICK))
    # A line is one choice among four animals, and has six tokens, or seven for the cow.
    entropy = np.log(4) / 6.25
    assert result.valid["loss"] == pytest.approx(entropy, abs=0.03)
    assert result.valid["backward_loss"] == pytest.approx(entropy, abs=0.03)
    [continuation] = result.model.predict("The naïve")
    assert (continuation.text, continuation.finished) == (" cow says Moo, twice.", True)
    assert result.notes["sample"] + "\n" in verses(50)
    right, wrong = result.model.score(["The dog says woof, twice.", "The dog says meow, twice."])
    assert right == pytest.approx(-np.log(4), abs=0.4)
    assert wrong < right - 3


def test_the_same_seed_gives_the_same_model():
    options = Options(train=[verses(50)], **QUICK | {"max_steps": 5, "dropout": 0.2})
    first, second = (train(options).folder / "weights.safetensors" for _ in range(2))
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("texts", "tokens", "ends", "count"),
    [
        (["a b\nc\n"], "space", "line", 5),
        (["a b\nc"], "space", "line", 5),
        (["a b\nc\n"], "char", "none", 6),
        (["a b\nc\n"] * 10, "word", "file", 60),
    ],
)
def test_where_texts_end_by_default(texts, tokens, ends, count):
    options, _, _, streams = prepare(Options(train=texts, valid=["a"], tokens=tokens))
    assert (options.end_token, len(streams["train"]) - 1) == (ends, count)


def test_only_training_text_shapes_the_vocabulary():
    _, _, tokenizer, _ = prepare(Options(train=["a " * 95 + "new " * 5], tokens="space"))
    assert tokenizer.config.vocabulary == ["\n", " a"]


@pytest.mark.parametrize(("valid", "kind"), [("영화가 좋다", "word"), ("영화는 좋다", "subword")])
def test_subwords_take_over_where_words_would_be_unknown(valid, kind):
    options, _, tokenizer, streams = prepare(Options(train=["영화가 좋다 나는"], valid=[valid]))
    assert options.tokens == tokenizer.config.kind == kind
    assert UNKNOWN not in streams["valid"]


def test_default_subwords_know_every_character_of_a_large_script():
    characters = [chr(0x4E00 + number) for number in range(900)]
    _, _, tokenizer, _ = prepare(Options(train=characters, valid=["一"], tokens="subword"))
    assert set(characters) <= set(tokenizer.ids)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    data = folder / "verses.txt"
    data.write_text(verses(400).replace("woof", "\x1b"), "utf-8")
    files = ("--train", data, "--test", data, "--out", folder / "model")
    run = python("-m", "tasks.language_model", *FLAGS, *files, "--max-tokens=30", "--json")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout), data


def test_the_report_states_its_unit_and_evaluate_repeats_it(trained, zoo_command):
    report, data = trained
    assert (report["unit"], report["sample"][:4]) == ("word", "The ")
    assert list(report["test"]) == ["loss", "perplexity", "bits_per_token", "unknown_rate"]
    assert json.loads(zoo_command("evaluate", report["model"], "--test", data, "--json")) == {
        "examples": {"test": report["examples"]["test"]},
        "test": pytest.approx(report["test"]),
    }


def test_predict_gives_one_line_for_each_prompt(trained):
    run = python("-m", "zoo", "predict", trained[0]["model"], stdin="The cat says\nThe dog says\n")
    cat, dog = run.stdout.splitlines()
    assert cat.startswith(r" meow, twice.\nThe ")
    assert dog.startswith(r" \x1b, twice.\nThe ")


def test_a_terminal_gets_real_lines_but_no_control_characters(trained):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "zoo", "predict", trained[0]["model"], "The dog says"]
    subprocess.run(command, stdout=terminal, cwd=ROOT, check=True)
    assert os.read(screen, 4096).decode().startswith(" \\x1b, twice.\r\nThe ")


def test_a_folder_trains_on_jax_alone_and_the_summary_shows_a_sample():
    Path("poems").mkdir()
    for number in range(20):
        Path("poems", f"{number}.txt").write_text(verses(1, number), "utf-8")
    jax = {"KERAS_BACKEND": "jax"} | without("tensorflow")
    run = python("-m", "tasks.language_model", *FLAGS, "--train=poems", "--no-tie", env=jax)
    assert run.returncode == 0, run.stderr
    assert "  unit      word\n  sample    The " in run.stdout
