"""Kills training at random moments, and checks that each resumed run ends as an unbroken one does.

Each kill has a run and a folder of its own. The moments lie between the building of the model and
just after the last validation, so they can also meet a checkpoint or the final save half written.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks.speed.models import DATA
from zoo.training.history import read_history

FLAGS = "--units 16 --embedding-size 16 --layers 1 --weight-drop 0.1 --dropout 0.2 --threads 1"
RUNS = {
    "sentiment": ("sentences", ("text", "label"), "--max-steps 300 --adversarial 0"),
    "tagging": ("spans", ("tokens", "tags"), "--max-steps 150 --char-filters 16"),
    "language_model": ("sentences", ("text", "label"), "--max-steps 300 --batch-size 8"),
    "seq2seq": ("words", ("source", "target"), "--max-steps 200 --tokens char --beam 1"),
}


def outcome(folder):
    """The weights, and the history but for its timings."""
    history = [replace(moment, train_seconds=0) for moment in read_history(folder)]
    return (folder / "weights.safetensors").read_bytes(), history


def train(task, flags, moment=None):
    """What the run said. It is killed at a `moment`: some seconds after some validations."""
    command = [sys.executable, "-m", f"tasks.{task}", *map(str, flags)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as run:
        if moment:
            marks = (line for line in run.stderr if re.match(r"model | *\d+/\d+  train", line))
            next(islice(marks, moment[0], None))
            time.sleep(moment[1])
            run.kill()
        said = run.stderr.read()
    if not moment and run.returncode:
        sys.exit(said)
    return said


def kills(task, count, scratch, moments):
    """For each, the step that it resumed after, and whether it ended like the unbroken run."""
    name, keys, own = RUNS[task]
    rows = DATA[name]()
    records = (json.dumps(dict(zip(keys, row, strict=True))) for row in rows[:: len(rows) // 600])
    (data := scratch / "data.jsonl").write_text("\n".join(records))
    flags = ["--train", data, *FLAGS.split(), *own.split(), "--out"]
    train(task, [*flags, scratch / "unbroken"])
    history = read_history(scratch / "unbroken")
    for number in range(count):
        out = scratch / f"killed-{number}"
        validations, share = divmod((len(history) + 1) * (number + moments.random()) / count, 1)
        train(task, [*flags, out], (int(validations), share * history[-1].train_seconds))
        said = train(task, ["--resume", "--out", out])
        resumed = [line for line in said.splitlines() if line.startswith("resuming")]
        where = resumed[0] if resumed else "from the start" if "keeping" in said else "only scoring"
        yield where, outcome(out) == outcome(scratch / "unbroken")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--kills", type=int, default=5, help="for each task")
    arguments, moments, results = parser.parse_args(), random.Random(0), []
    for task in arguments.tasks:
        with tempfile.TemporaryDirectory() as scratch:
            for where, is_same in kills(task, arguments.kills, Path(scratch), moments):
                print(f"{task}, {where}: {'same' if is_same else 'DIFFERENT'}", flush=True)
                results.append(is_same)
    print(f"{sum(results)} of {len(results)} resumed runs ended like the unbroken one")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
