"""Running the project's commands as a user would, and printing tables."""

import argparse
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


def train(*flags, task="sentiment"):
    """The report of `python -m tasks.TASK`, with its whole cost."""
    with tempfile.TemporaryDirectory() as folder:
        output, seconds, peak = python("-m", f"tasks.{task}", *flags, "--out", folder, "--json")
    return json.loads(output) | {"seconds": seconds, "gigabytes": peak}


def row(*cells):
    """Prints one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    row(*cells)
    print("|" + "---|" * len(cells))


def run_suite(description, *suites):
    """The command line of a benchmark whose suites are functions of the data's folder."""
    by_name = {suite.__name__: suite for suite in suites}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("suite", choices=by_name)
    parser.add_argument("data", type=Path, metavar="DATA")
    arguments = parser.parse_args()
    by_name[arguments.suite](arguments.data)
