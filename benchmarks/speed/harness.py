"""Timing a function, and running it in a process of its own, where it can choose its threads."""

import multiprocessing
import os
import pkgutil
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import NamedTuple

OURS, KERAS, PYTORCH, ONNX = "rnn-zoo", "Keras", "PyTorch", "ONNX Runtime"
THREADS = sorted({1, os.cpu_count()})


class Timing(NamedTuple):
    """One case's figure for each runner. Higher is better only if the unit ends in /s."""

    suite: str
    case: str
    unit: str
    values: dict[str, float]
    groups: tuple[str, ...] = ()
    """The cases of each group are averaged."""
    note: str = ""


def seconds(function, least=1.0):
    """The median of the calls that fill `least` seconds, after one that is not timed."""
    function()
    times = []
    while sum(times) < least:
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return median(times)


def apart(name, *arguments):
    """Calls "module:function" of this package in a new process."""
    # Keras takes seconds to import, so its processes are forked from one that has done only that.
    method = "spawn" if name.startswith(("torch", "onnx")) else "forkserver"
    multiprocessing.set_forkserver_preload(["benchmarks.speed.preload"])
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as process:
        return process.submit(_call, name, arguments).result()


def best(name, settings, *arguments):
    """The fewest seconds that any of a peer's settings takes, for each figure that it gives."""
    results = [apart(name, setting, *arguments) for setting in settings]
    return {key: min(own[key] for own in results) for key in results[0]}


def _call(name, arguments):
    return pkgutil.resolve_name(f"benchmarks.speed.{name}")(*arguments)
