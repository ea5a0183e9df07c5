"""Kills training at random moments, and checks that each resumed run ends as an unbroken one does.

Each kill has a run and a folder of its own. The moments lie between the building of the model and
the run's end, so they can also meet a checkpoint or the final save half written.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from itertools import takewhile
from pathlib import Path

from benchmarks.speed.models import DATA

FLAGS = "--units 16 --embedding-size 16 --layers 1 --weight-drop 0.1 --dropout 0.2 --threads 1"
RUNS = {
    "sentiment": ("sentences", ("text", "label"), "--max-steps 300 --adversarial 0"),
    "tagging": ("spans", ("tokens", "tags"), "--max-steps 150 --char-filters 16"),
    "language_model": ("sentences", ("text", "label"), "--max-steps 300 --batch-size 8"),
    "seq2seq": ("words", ("source", "target"), "--max-steps 200 --tokens char --beam 1"),
}


def outcome(folder):
    """The weights, and the history but for its timings."""
    lines = (folder / "history.jsonl").read_text().splitlines()
    history = [json.loads(line) | {"train_seconds": 0} for line in lines]
    return (folder / "weights.safetensors").read_bytes(), history


def train(task, flags, kill_after=None):
    """The seconds from the line that describes the model to the end, and the other lines."""
    command = [sys.executable, "-m", f"tasks.{task}", *map(str, flags)]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8"
    ) as run:
        said = "".join(takewhile(lambda line: not line.startswith("model "), run.stderr))
        started = time.perf_counter()
        if kill_after is not None:
            time.sleep(kill_after)
            run.kill()
        said += run.stderr.read()
    if kill_after is None and run.returncode:
        sys.exit(said)
    return time.perf_counter() - started, said


def kills(task, count, scratch, moments):
    """For each, the step that it resumed after, and whether it ended like the unbroken run."""
    name, keys, own = RUNS[task]
    rows = DATA[name]()
    records = (json.dumps(dict(zip(keys, row, strict=True))) for row in rows[:: len(rows) // 600])
    (data := scratch / "data.jsonl").write_text("\n".join(records))
    flags = ["--train", data, *FLAGS.split(), *own.split(), "--out"]
    seconds, _ = train(task, [*flags, scratch / "unbroken"])
    for number in range(count):
        out = scratch / f"killed-{number}"
        train(task, [*flags, out], kill_after=seconds * (number + moments.random()) / count)
        _, said = train(task, ["--resume", "--out", out])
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
