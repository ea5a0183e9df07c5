import json
import signal
from dataclasses import fields
from pathlib import Path

import pytest

import zoo
from tasks.command import read_recipe
from tasks.compare import TASKS, compare
from tasks.sizing import Sizer
from tests.support import ROOT, countdowns, python, reviews, sightings, verses
from zoo import InputError
from zoo.analysis.plan import Plan, options_of
from zoo.training import loop

QUICK = {"max_steps": 4, "eval_every": 2, "out": "found"}


def sizer(name, first, budget, **given):
    kind = TASKS[name]
    return Sizer(kind(options_of(kind.options_type, given | first)), given, first, budget)


def test_the_published_widths_and_counts():
    recipe = read_recipe(
        ROOT / "recipes/gru-vs-lstm.toml", TASKS["language_model"].options_type, Plan
    )
    plan = Plan(**{s.name: recipe.pop(s.name) for s in fields(Plan) if s.name in recipe})
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 200))) * 5
    lstm, gru = ({"cell": cell} for cell in plan.cells)
    sizes = sizer("language_model", lstm, plan.budget, **recipe, train=[text])
    assert (sizes.widest(gru), sizes.widest(lstm)) == (381, 325)
    counts = sizes.count(gru, 381), sizes.count(gru, 325), sizes.count(lstm, 325)
    assert counts == (635_835, 489_675, 636_250)


@pytest.mark.parametrize(
    ("name", "train"),
    [("tagging", sightings(40)), ("language_model", [verses(40)]), ("seq2seq", countdowns(40))],
)
def test_without_a_budget_the_first_variant_keeps_its_width(name, train):
    first, second = {"cell": "lstm", "layers": 2}, {"cell": "gru", "layers": 1}
    sizes = sizer(name, first, None, train=train, units=12, embedding_size=12)
    width = sizes.widest(second)
    assert sizes.widest(first) == 12
    assert sizes.count(second, width) <= sizes.budget < sizes.count(second, width + 1)


def test_token_vectors_shrink_to_half_of_the_budget_unless_they_were_set():
    given = {"train": [verses(40)], "tokens": "char"}
    sizes, vocabulary = sizer("language_model", {}, 1000, **given), len(set(verses(40))) + 2
    assert sizes.embedding_size == (500 - vocabulary - 8) // (vocabulary + 4 + 1)
    with pytest.raises(InputError, match="raise --budget"):
        sizer("language_model", {}, 1000, **given, embedding_size=48).widest({})


@pytest.mark.usefixtures("ctrl_c_works")
def test_an_interrupted_comparison_goes_on_where_it_stopped(monkeypatch):
    plan, call, steps = Plan(cells=["rnn", "mingru"], seeds=1), loop.TrainStep.__call__, []
    given = QUICK | {"train": reviews(60), "units": 8, "adversarial": 0}

    def interrupted_once(step, batch, rate):
        steps.append(rate)
        if len(steps) == 7:
            signal.raise_signal(signal.SIGINT)
        return call(step, batch, rate)

    monkeypatch.setattr(loop.TrainStep, "__call__", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        compare("sentiment", plan, **given)
    found = compare("sentiment", plan, **given)
    # 8 units of either have 136 or 144 parameters, and 7 of minGRU have 126.
    assert [entry.width for entry in found.equal_budget + found.equal_width] == [8, 7, 7]
    assert steps == steps[:4] * 3
    for entry in found.equal_budget + found.equal_width:
        assert zoo.load(entry.runs[0].model).keras_model.count_params() == entry.parameters
    assert len(list(Path("found/runs").iterdir())) == 3

    other = given | {"train": reviews(60, seed=1)}
    monkeypatch.setattr(loop, "Loop", lambda *_: 1 / 0)
    assert compare("sentiment", plan, **given) == found
    with pytest.raises(ZeroDivisionError):
        compare("sentiment", plan, **other)


@pytest.mark.parametrize(
    ("name", "train", "metric"),
    [("tagging", sightings(40), "f1"), ("seq2seq", countdowns(60), "chrf")],
)
def test_runs_are_scored_by_the_figure_that_chose_their_weights(name, train, metric):
    plan = Plan(vary={"weight-decay": [0, 0.5]}, seeds=1)
    small = {"cell": "rnn", "units": 4, "layers": 1, "bidirectional": False}
    found = compare(name, plan, **QUICK | small, train=train, valid=train[:9], test=train[:9])
    assert (found.metric, found.equal_width, found.winner) == (metric, [], None)
    for entry in found.equal_budget:
        [run] = entry.runs
        assert run.score == max(value for _, value in run.curve)
        assert run.test == pytest.approx(zoo.load(run.model).evaluate(train[:9])[1][metric])


def test_the_command_takes_a_recipe_and_finds_its_runs_again():
    Path("text.txt").write_text(verses(60), "utf-8")
    Path("plan.toml").write_text(
        'cells = ["lstm", "gru"]\nbudget = 900\ncoupled = true\n[vary]\nlayers = [1, 2]'
    )
    flags = "--cell rnn --layers 1 --vary learning-rate=0,0.02 --tokens char --max-steps 40"
    command = (
        "-m",
        "tasks.compare",
        "language_model",
        "--recipe",
        "plan.toml",
        "--train",
        "text.txt",
    )
    first = python(*command, *flags.split(), "--json")
    assert first.returncode == 0, first.stderr
    found, out = json.loads(first.stdout), Path("saved_models/compare-language-model")
    assert found == json.loads((out / "comparison.json").read_bytes())
    assert found["winner"] == "learning-rate 0.02"
    assert [len(run["curve"]) for run in found["equal_budget"][1]["runs"]] == [40] * 3
    assert len({run["score"] for run in found["equal_budget"][1]["runs"]}) == 3
    assert (out / "comparison.png").read_bytes().startswith(b"\x89PNG")
    assert "Winner: learning-rate 0.02." in python(*command, *flags.split()).stdout
    assert found == json.loads((out / "comparison.json").read_bytes())
