"""However a batch is divided, training gives the weights that it gives whole."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from tasks.compare import TASKS
from tests.support import DATA, ROOT, assert_close, python, reviews, verses
from zoo import runtime
from zoo.training import run
from zoo.training.step import TrainStep

SMALL = {"units": 4, "embedding_size": 4, "layers": 1, "dropout": 0, "token_dropout": 0}
# 27 examples in batches of 8 leave a last one of 3.
FLAGS = "--units 4 --dropout 0 --token-dropout 0 --batch-size 8 --max-steps 8 --eval-every 8"
COMMANDS = {
    "sentiment": f"-m tasks.sentiment --train in.txt --valid in.txt --bidirectional {FLAGS}",
    "language_model": f"-m tasks.language_model --train in.txt --bptt 5 --embedding-size 4 {FLAGS}",
}
JAX = {"KERAS_BACKEND": "jax"}
ONLY_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-c"]


@pytest.mark.parametrize("name", TASKS)
def test_the_halves_of_a_batch_add_up_to_the_whole(name, monkeypatch):
    kind, results = TASKS[name], []
    task = kind(kind.options_type(train=DATA[name], bidirectional=False, batch_size=5, **SMALL))
    for cores in (1, 2):
        monkeypatch.setattr(runtime.backend(), "side_by_side", lambda cores=cores: cores)
        model = task.model(task.options, run.start(task.options))
        objective = task.objective(model, task.options)
        step, batches = (
            TrainStep(objective, task.options),
            objective.epoch(np.random.default_rng(0)),
        )
        figures = [step(next(batches)[0], 0.01) for _ in range(2)]
        results.append((figures, model.keras_model.get_weights()))
    assert_close(*results, 1e-4)


def alone(name):
    Path("in.txt").write_text("".join("{}\t{}\n".format(*row) for row in reviews(27)), "utf-8")
    return trained(name, "--out", "alone", env=JAX)


def trained(name, *flags, env=None):
    result = python(*COMMANDS[name].split(), *flags, env=env)
    assert result.returncode == 0, result.stderr
    return load_file(f"{flags[-1]}/weights.safetensors")


@pytest.mark.parametrize("name", COMMANDS)
def test_two_devices_give_the_weights_of_one(name, monkeypatch):
    monkeypatch.delenv("KERAS_BACKEND", raising=False)
    assert_close(alone(name), trained(name, "--devices", 2, "--out", "two"))


def test_each_device_gets_its_own_rows():
    script = """
from zoo import runtime
from zoo.options import DeviceOptions
runtime.start(4, devices=(two := DeviceOptions(devices=2)))
import numpy as np
with runtime.backend().on_devices(two):
    rows = runtime.backend().traced(runtime.backend().over_devices, {}, [])(np.arange(4))
print([shard.data.tolist() for shard in rows.addressable_shards])
"""
    assert python("-c", script, env=JAX).stdout == "[[0, 1], [2, 3]]\n"


def test_tensorflow_refuses_several_devices():
    Path("in.txt").write_text(verses(30), "utf-8")
    flags = (*COMMANDS["language_model"].split(), "--devices", 2)
    assert "KERAS_BACKEND=jax" in python(*flags, env={"KERAS_BACKEND": "tensorflow"}).stderr


def together(*own_flags):
    """Runs a process for each of the flags, in a network that has nothing but loopback."""
    up = "ip link set lo up"
    if subprocess.run(shlex.join([*ONLY_LOOPBACK, up]), shell=True, capture_output=True).returncode:
        pytest.skip("this machine cannot make a network namespace")
    start = f"KERAS_BACKEND=jax PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(sys.executable)}"
    shared = f"{COMMANDS['sentiment']} --processes 2 --coordinator 127.0.0.1:8476"
    jobs = [f"{start} {shared} --process {n} {flags} &" for n, flags in enumerate(own_flags)]
    script = f"{up}; {' '.join(jobs)} wait"
    return subprocess.run([*ONLY_LOOPBACK, script], capture_output=True, text=True, timeout=600)


def test_two_processes_give_the_weights_of_one():
    expected, result = alone("sentiment"), together("--out first --json", "--out second --json")
    assert [line[:1] for line in result.stdout.splitlines()] == ["{", "{"], result.stderr
    for folder in ("first", "second"):
        assert_close(load_file(f"{folder}/weights.safetensors"), expected)


def test_processes_that_differ_are_refused():
    Path("in.txt").write_text("".join("{}\t{}\n".format(*row) for row in reviews(27)), "utf-8")
    assert together("", "--seed 1").stderr.count("the processes differ") == 2
