"""The commands, each in a process of its own, as users run them."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support import ROOT, python, reviews, without
from zoo import InputError

TRAIN = ("-m", "tasks.sentiment")
QUICK = ("--units", 8, "--max-steps", 60, "--learning-rate", 0.03)


def write_csv(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def no_framework():
    return without("keras", "tensorflow", "jax")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    data, recipe = write_csv(folder / "reviews.csv", reviews(120)), folder / "recipe.toml"
    recipe.write_text('cell = "lstm"\nbidirectional = true\nembedding-size = 5\nunits = 99\n')
    flags = ("--train", data, "--test", data, "--recipe", recipe, "--out", folder / "model")
    run = python(*TRAIN, *QUICK, *flags, "--json")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout), run.stderr, data


def test_training_prints_one_object_and_quiet_progress(trained):
    report, messages, _ = trained
    assert list(report) == ["task", "model", "parameters", "seconds", "examples", "valid", "test"]
    assert report["examples"] == {"train": 108, "valid": 12, "test": 120}
    assert report["test"]["accuracy"] > 0.95
    assert re.search(r"tokens/s, \S+ left", messages)
    # The test file is the training file, of which a tenth was held out.
    assert "texts that training has too: 0 of 12 in valid, 108 of 120 in test" in messages
    assert re.findall(r".*(?:WARNING|Warning|[IEW]0000).*", messages) == []


def test_flags_override_the_recipe(trained):
    vocabulary, cell, output = 12 + 2, (5 + 8 + 1) * 4 * 8, (2 * 8 + 1) * 2
    assert trained[0]["parameters"] == vocabulary * 5 + 2 * cell + output


def test_evaluate_repeats_the_runs_figures(trained, zoo_command):
    report, _, data = trained
    assert json.loads(zoo_command("evaluate", report["model"], "--test", data, "--json")) == {
        "examples": {"test": 120},
        "test": pytest.approx(report["test"]),
    }


@pytest.mark.parametrize("from_file", [False, True])
def test_predict_gives_a_line_for_each_line(trained, from_file):
    text = "\ufeffgreat film\r\n\nawful\u2028plot\u0085cast\rfilm\ngreat"
    Path("in.txt").write_bytes(text.encode())
    flags = ("--input", "in.txt") if from_file else ()
    run = python("-m", "zoo", "predict", trained[0]["model"], *flags, stdin=text)
    first, _, *rest = run.stdout.splitlines()
    assert ([first, *rest], run.stderr) == (["positive", "negative", "positive"], "")


def test_an_option_of_another_task_is_refused(trained, zoo_command):
    for flag in ("--temperature", "--tag-column"):
        with pytest.raises(InputError, match=f"{flag} does not apply to a sentiment model"):
            zoo_command("predict", trained[0]["model"], "great", flag, 1)


def test_the_docs_cell_trains_on_jax_alone_and_the_suggested_commands_work():
    page = (ROOT / "docs/cells.md").read_text("utf-8")
    Path("my_cells.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    write_csv("FILE", reviews(120))
    jax, flags = {"KERAS_BACKEND": "jax"}, ("--import", "my_cells", "--cell", "ugrnn")
    run = python(*TRAIN, *QUICK, *flags, "--train", "FILE", env=jax | without("tensorflow"))
    assert run.returncode == 0, run.stderr
    predict, evaluate, inspect, export = map(
        shlex.split, re.findall(r"^  python (.*)", run.stdout, re.M)
    )
    answer = json.loads(python(*predict[:-1], "--json", "a great film").stdout)
    assert answer["label"] == "positive"
    assert answer["probabilities"]["positive"] > 0.5
    assert "accuracy 1.0000" in python(*evaluate).stdout
    assert "encoder 1 forward: keep" in python(*inspect).stdout
    assert python(*export, env=jax).stdout.split() == ["exported/sentiment/1"]
    assert "--import" in python("-m", "zoo", "predict", predict[3], "text").stderr


@pytest.mark.parametrize(
    "command",
    [
        "tasks.sentiment",
        "tasks.tagging",
        "tasks.language_model",
        "tasks.compare",
        "tasks.compare seq2seq",
        "zoo",
        "zoo evaluate",
    ],
)
def test_help_needs_no_framework(command):
    run = python("-m", *command.split(), "--help", env=no_framework())
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.startswith("usage: python -m")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tasks.sentiment --train nowhere.csv", "nowhere.csv does not exist; check"),
        ("tasks.sentiment --train ok.csv --test nowhere.csv", "nowhere.csv does not exist"),
        ("tasks.sentiment --train ok.csv --vectors nowhere.txt", "nowhere.txt does not exist"),
        ("tasks.sentiment --train ok.csv --text-column body", "no column 'body'; give"),
        ("tasks.sentiment --train one.csv", "only the class 'good'; add"),
        ("tasks.sentiment --train ok.csv --text-column 2 --label-column 1", "different labels"),
        ("tasks.sentiment --train ok.csv --out .", "already holds files; give --out"),
        ("tasks.sentiment --train ok.csv --out ok.csv/model", "cannot write to"),
        ("tasks.sentiment --resume", "--resume needs --out"),
        ("tasks.sentiment --resume --out typo", "holds no run to resume; check --out"),
        ("tasks.sentiment --resume --out . --train ok.csv", "holds no run to resume; give"),
        ("tasks.sentiment --cell grub", "unknown cell 'grub'; choose from rnn, lstm"),
        ("tasks.sentiment --units -4", "--units cannot be -4; it must be at least 1"),
        ("tasks.sentiment --dropout nan", "--dropout cannot be nan"),
        ("tasks.sentiment --layers two", "--layers: invalid int"),
        ("tasks.sentiment --pooling sum", "choose from"),
        ("tasks.sentiment --bidirectinal", "did you mean --bidirectional?"),
        ("tasks.sentiment --depth 3", "has no --depth; drop it, or use --cell highway"),
        ("tasks.sentiment --cell lstm --no-reset-gate", "has no --no-reset-gate"),
        ("tasks.sentiment --cell mingru --weight-drop 0.1", "no recurrent weights"),
        ("tasks.sentiment --processes 2", "--processes and --coordinator go together"),
        ("tasks.sentiment --process 1", "--process must be below --processes"),
        ("tasks.sentiment --processes 2 --coordinator here", "needs a host and a port"),
        ("tasks.sentiment --encoding utf-9", "unknown --encoding"),
        ("tasks.sentiment --recipe typo.toml", "unknown option 'unit'"),
        ("tasks.sentiment --recipe type.toml", "units: Input should be a valid integer"),
        ("tasks.sentiment --recipe ok.csv", "not valid TOML"),
        ("tasks.tagging --train ok.conll --tag-column 3", "no column '3'; give"),
        ("tasks.tagging --train ok.conll --vectors nowhere.txt", "nowhere.txt does not exist"),
        ("tasks.tagging --tokens subword", "choose from"),
        ("tasks.language_model --train nowhere.txt", "nowhere.txt does not exist"),
        ("tasks.language_model --train ok.conll --valid-share 0", "too short to hold out"),
        (
            "tasks.language_model --train ok.conll --tokens word --vectors ok.csv",
            "line 1: expected",
        ),
        ("tasks.language_model --bptt 0", "--bptt cannot be 0"),
        ("tasks.compare --cells lstm gru", "required: task"),
        ("tasks.compare tagging", "nothing to compare; try"),
        ("tasks.compare sentiment --vary pooling max sum", "pooling: Input should be 'last'"),
        ("tasks.compare sentiment --vary layers 0 1", "--layers cannot be 0"),
        ("tasks.compare sentiment --cells lstm gru --train nowhere.csv", "does not exist"),
        ("tasks.compare sentiment --cells lstm gru --out .", "give another --out"),
        ("zoo inspect nowhere --input ok.csv", "no model at nowhere"),
        ("zoo predict nowhere text --top-p 2", "--top-p cannot be 2"),
        ("zoo predict nowhere text", "no model at nowhere; give"),
        ("zoo predict nowhere --input nowhere.txt", "nowhere.txt does not exist"),
        ("zoo predict nowhere --input ok.csv --out ok.csv", "give --out a new name"),
        ("zoo evaluate nowhere", "required: --test"),
        ("zoo", "required: COMMAND"),
    ],
)
def test_a_mistake_gets_one_line_before_any_framework_loads(command, message):
    write_csv("ok.csv", reviews(60))
    write_csv("one.csv", [("fine", "good"), ("nice", " Good"), ("great", "good")])
    Path("ok.conll").write_text("a X\nb Y\n\nb Y\na X\n")
    Path("typo.toml").write_text("unit = 3")
    Path("type.toml").write_text('units = "3"')
    run = python("-m", *command.split(), env=no_framework())
    assert (run.returncode, run.stdout) == (2, "")
    [line] = run.stderr.splitlines()
    assert message in line
    assert not list(Path().glob("saved_models/*"))
