import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from tasks.seq2seq import Options, train
from tests.support import ON_JAX, countdowns, python
from zoo.errors import InputError

SMALL = Options(layers=1, units=32, batch_size=32, max_steps=400, eval_every=400, dropout=0)
SMALL = replace(SMALL, learning_rate=0.02)


@pytest.mark.backends
def test_learns_to_write_unseen_targets_with_their_case_and_spacing():
    # One length is one compilation.
    pairs = [pair for pair in countdowns(3000) if len(pair[0]) == 4 or not ON_JAX]
    result = train(replace(SMALL, train=pairs, target_tokens="word", softmax_samples=12))
    assert result.valid["sequence_error"] < 0.1
    assert result.valid["bleu"] > 95
    assert result.model.predict("5301")[0].text == "Count: one, zéro, 셋, McFive!"


def test_the_command_trains_on_aligned_files_and_the_suggested_commands_work(zoo_command):
    sources, targets = zip(*countdowns(1500), ("1" * 300, "Too long"), strict=True)
    for name, lines in {"in": sources, "out": targets, "FILE": ["12", "12", "30"]}.items():
        Path(name).write_text("\n".join(lines), "utf-8")
    Path("right").write_text("Twelve\nCount: two, one!\nThirty\n", "utf-8")
    flags = ["--train", "in", "--train-target", "out", "--units", 32, "--layers", 1]
    flags += ["--max-steps", 300, "--batch-size", 32, "--learning-rate", 0.02, "--dropout", 0]
    run = python("-m", "tasks.seq2seq", *flags, "--attention", "additive")
    assert run.returncode == 0, run.stderr
    assert "less 1 over --max-length 250" in run.stderr
    assert re.search(r"bleu nrefs:1\|.*\n.*chrf nrefs.*\n +samples +\d+ → Count: ", run.stdout)
    predict, evaluate, *_ = map(shlex.split, re.findall(r"^  python (.*)", run.stdout, re.M))
    lines = zoo_command(*predict[2:-1], "12", "", "--n-best", 2).decode().splitlines()
    assert (lines[0].split(" ||| ")[0], lines[0].count("|||"), lines[1]) == (
        "Count: two, one!",
        1,
        "",
    )
    report = json.loads(zoo_command(*evaluate[2:], "--test-target", "right", "--json"))
    assert (report["examples"], report["test"]["sequence_error"]) == ({"test": 3}, 0.5)
    rushed = zoo_command(
        *evaluate[2:], "--test-target", "right", "--beam", 50, "--length-penalty", 5
    )
    assert b"sequence_error 1.0000" in rushed
    assert report["signatures"]["test"]["bleu"].startswith("nrefs:var")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": [("a", "b")]}, "too few sources"),
        ({"train": [("a", 1)]}, r"example 1 is not a \(source, target\) pair"),
        ({"train": countdowns(50), "max_length": 2}, "over --max-length 2"),
        ({"train": countdowns(50), "test": [("1" * 251, "x")]}, "more than 250 tokens"),
        ({"valid_target": "file"}, "needs the file of its sources as --valid"),
    ],
)
def test_mistakes_are_named_before_training(options, message):
    with pytest.raises(InputError, match=message):
        train(replace(SMALL, **options))
