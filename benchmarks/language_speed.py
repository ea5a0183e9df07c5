"""Speed of the language model through each interface, beside stock Keras and PyTorch.

Each runs in a process of its own, in turns, and its first call is not timed.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.commands import header, python, row
from benchmarks.language_peers import BPTT, LANES, PEERS, STEPS, WRITTEN, rate

SHAPES = {"char": (296, 48), "word": (232, 112)}
"""The default units and embedding size for each kind of token."""


def trained(text, kind, folder):
    """Training tokens a second."""
    units, size = SHAPES[kind]
    python(
        *("-m", "tasks.language_model", "--train", text, "--tokens", kind, "--out", folder),
        *("--units", units, "--embedding-size", size, "--dropout", 0, "--no-output-norm"),
        *("--batch-size", LANES, "--bptt", BPTT, "--max-steps", 2 * STEPS, "--eval-every", STEPS),
        *("--valid-share", 0.01, "--end-token", "none"),
    )
    last = json.loads(Path(folder, "history.jsonl").read_text().splitlines()[-1])
    return last["tokens"] / last["train_seconds"]


def interfaces(folder, text):
    """Tokens a second through `zoo.load` and the export. It runs in a process of its own."""
    import tensorflow as tf

    import zoo
    from zoo.data.files import read_text
    from zoo.serving.export import export

    model, lines = zoo.load(folder), read_text(Path(text)).splitlines()[:4000]
    served = tf.saved_model.load(str(export(model, Path(folder, "export")))).signatures
    scored = sum(len(model.tokenizer.tokens(line)) + 1 for line in lines)
    settings = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "max_tokens": WRITTEN, "seed": 0}
    request = {name: tf.constant([value]) for name, value in (settings | {"text": ""}).items()}
    cases = {
        "write one text": (WRITTEN, lambda: model.predict("", **settings)),
        "write one text, ten times as long": (
            10 * WRITTEN,
            lambda: model.predict("", **settings | {"max_tokens": 10 * WRITTEN}),
        ),
        "write one text, export": (WRITTEN, lambda: served["generate"](**request)),
        "write 100 texts": (100 * 200, lambda: model.predict(lines[:100])),
        "write 100 texts, export": (
            100 * 200,
            lambda: served["serving_default"](text=tf.constant(lines[:100])),
        ),
        "score 4,000 lines": (scored, lambda: model.score(lines)),
        "score 4,000 lines, export": (scored, lambda: served["score"](text=tf.constant(lines))),
    }
    print(json.dumps([model.tokenizer.size, {name: rate(*case) for name, case in cases.items()}]))


def one_round(text, kind):
    with tempfile.TemporaryDirectory() as folder:
        speeds = {"train": trained(text, kind, folder)}
        call = f"from benchmarks.language_speed import interfaces; interfaces({folder!r}, {text!r})"
        vocab_size, others = json.loads(python("-c", call)[0])
    speeds = {(task, "rnn-zoo"): speed for task, speed in (speeds | others).items()}
    for name in PEERS:
        command = ("-m", "benchmarks.language_peers", name, *SHAPES[kind], vocab_size)
        trials = [json.loads(python(*command, threads)[0]) for threads in {1, os.cpu_count()}]
        speeds["train", name], speeds["write one text", name] = map(max, zip(*trials, strict=True))
    return speeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", help="a plain text file of a megabyte or more")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    header("Tokens", "Task", "Runner", "Tokens a second: median (range)")
    for kind in SHAPES:
        rounds = [one_round(arguments.text, kind) for _ in range(arguments.rounds)]
        for case in sorted(rounds[0]):
            runs = [speeds[case] for speeds in rounds]
            row(kind, *case, f"{median(runs):,.0f} ({min(runs):,.0f} to {max(runs):,.0f})")


if __name__ == "__main__":
    main()
