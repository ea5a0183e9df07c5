"""However a run is stopped, it goes on to the weights of one that never was."""

import errno
import os
import signal
from dataclasses import replace
from pathlib import Path

import pytest

import zoo
from tasks.claims import claimed
from tasks.compare import TASKS
from tests.support import DATA, ON_JAX, python, reviews
from zoo.training import loop
from zoo.training.history import read_history

NOISY = {"dropout": 0.2, "token_dropout": 0.1, "weight_drop": 0.1, "zoneout": 0.1}
SMALL = {"units": 4, "embedding_size": 4, "layers": 1, "bidirectional": False, "batch_size": 8}
SMALL |= {"max_steps": 14, "eval_every": 4, "adversarial": 0}
OWN = {"language_model": {"bptt": 8}, "seq2seq": {"beam": 1, "max_tokens": 4}}

pytestmark = pytest.mark.usefixtures("ctrl_c_works")


def run(name="sentiment", **given):
    kind = TASKS[name]
    return kind.run(kind.options_type(**{"train": DATA[name]} | SMALL | OWN.get(name, {}) | given))


def at_step(monkeypatch, number, action):
    call, count = loop.TrainStep.__call__, iter(range(1, 10**6))

    def step(*arguments):
        if next(count) == number:
            action()
        return call(*arguments)

    monkeypatch.setattr(loop.TrainStep, "__call__", step)


def weights(folder):
    return Path(folder, "weights.safetensors").read_bytes()


def history(folder):
    return [replace(moment, train_seconds=0) for moment in read_history(Path(folder))]


@pytest.mark.backends
@pytest.mark.parametrize("name", ["language_model"] if ON_JAX else TASKS)
def test_ctrl_c_saves_a_model_and_resuming_gives_the_unbroken_run(name, monkeypatch):
    whole = run(name, out="whole", **NOISY)
    at_step(monkeypatch, 7, lambda: signal.raise_signal(signal.SIGINT))
    assert run(name, out="broken", **NOISY).ending == "interrupted"
    assert [moment.step for moment in history("broken")] == [4]
    assert zoo.load("broken").task == name

    assert run(name, out="broken", resume=True, **NOISY).valid == whole.valid
    assert (weights("broken"), history("broken")) == (weights("whole"), history("whole"))
    assert sorted(os.listdir("broken")) == sorted(os.listdir("whole"))  # noqa: PTH208
    assert not Path("whole/checkpoint.safetensors").exists()


def test_sigterm_before_any_validation_saves_a_model_and_then_ends_the_program(monkeypatch):
    at_step(monkeypatch, 2, lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        run(out="run")
    assert zoo.load("run").predict(["great"])
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL

    for change, message in [
        ({"learning_rate": 0.5}, "--learning-rate 0.002, not 0.5"),
        ({"train": reviews(40, seed=1)}, "other --train data"),
        ({"test": reviews(9)}, "other --test data"),
        ({"name": "tagging"}, "another task; use python -m tasks.sentiment"),
        ({"resume": False}, "unfinished run; add --resume"),
    ]:
        with pytest.raises(zoo.InputError, match=message):
            run(**{"out": "run", "resume": True} | change)
    assert run(out="run", resume=True).ending == "finished"


def test_a_long_epoch_has_checkpoints_too(monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    at_step(monkeypatch, 3, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(out="run")
    assert loop.CHECKPOINT in os.listdir("run")  # noqa: PTH208


def test_a_full_disk_leaves_the_model_and_the_checkpoint_whole(monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    at_step(monkeypatch, 6, lambda: signal.raise_signal(signal.SIGINT))
    run(out="run")
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", no_space)
        with pytest.raises(zoo.InputError, match=r"No space left.*free some space"):
            run(out="run", resume=True)
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


def test_a_run_that_diverges_saves_its_best_weights_and_says_what_to_change(monkeypatch, capsys):
    monkeypatch.setattr(loop, "learning_rate", lambda _, step, __: 0.01 if step < 6 else 1e38)
    result = run()
    assert result.ending == "diverged"
    assert result.valid == pytest.approx(history(result.folder)[0].valid)
    assert "lower --learning-rate" in capsys.readouterr().err


def test_runs_never_share_a_folder():
    with claimed(None, "run") as first, claimed(None, "run") as second:
        assert (first.name, second.name) == ("run", "run-2")
        for resume in ((), ("--resume", "--units", 4)):
            other = python("-m", "tasks.sentiment", "--out", first, *resume)
            assert "another run is using" in other.stderr
    assert not list(Path("saved_models").iterdir())


def test_a_killed_command_resumes_to_the_unbroken_weights():
    check = python("-m", "benchmarks.faults", "--tasks", "sentiment", "--kills", 2)
    assert check.returncode == 0, check.stdout + check.stderr
    assert "2 of 2" in check.stdout
