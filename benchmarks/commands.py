"""Running the project's commands as a user would, and printing tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RECIPES = Path(__file__).parent.parent / "recipes"


def python(*arguments):
    """A command's standard output, its wall-clock seconds, and its peak memory in GB."""
    with tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(messages.read().decode())
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return output, time.perf_counter() - started, peak_bytes / 1e9


def train(*flags, task="sentiment", out=None):
    """The report of `python -m tasks.TASK`, with its history and its whole cost."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or scratch
        output, seconds, peak = python("-m", f"tasks.{task}", *flags, "--out", folder, "--json")
        history = Path(folder, "history.jsonl").read_text().splitlines()
    costs = {"seconds": seconds, "gigabytes": peak}
    return json.loads(output) | costs | {"history": list(map(json.loads, history))}


def row(*cells):
    """Prints one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    row(*cells)
    print("|" + "---|" * len(cells))
