"""Training speed of `python -m tasks.sentiment` beside stock Keras and PyTorch.

All train one bidirectional layer with max pooling, Adam, clipping and no dropout, on the same
batches of 32. Each runs in a process of its own, in turns, and its first epoch is not timed.
"""

import argparse
import math
import os
from statistics import median

from benchmarks.commands import header, python, row, train
from benchmarks.peers import BATCH_SIZE, PEERS
from zoo.data.labelled import read_labelled
from zoo.options import TableOptions


def ours(cell, arguments):
    data = read_labelled(arguments.train, TableOptions())
    history = train(
        *("--cell", cell, "--bidirectional", "--units", arguments.units),
        *("--dropout", 0, "--token-dropout", 0, "--adversarial", 0, "--batch-size", BATCH_SIZE),
        *("--train", arguments.train, "--valid", arguments.train),
        *("--epochs", arguments.epochs, "--patience", arguments.epochs),
        *("--eval-every", math.ceil(len(data) / BATCH_SIZE)),
    )["history"][1:]
    return sum(epoch["tokens"] for epoch in history) / sum(
        epoch["train_seconds"] for epoch in history
    )


def peer(name, cell, threads, arguments):
    options = (arguments.units, arguments.train, arguments.epochs, threads)
    return float(python("-m", "benchmarks.peers", name, cell, *options)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="a file of labelled texts")
    parser.add_argument("--units", type=int, default=128, help="also the embedding size")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    header("Cell", "Trainer", "Tokens a second: median (range)", "rnn-zoo is")
    for cell in ("gru", "lstm"):
        threads = {}
        for name in PEERS:
            trials = {count: peer(name, cell, count, arguments) for count in {1, os.cpu_count()}}
            threads[name] = max(trials, key=trials.get)
        speeds = {name: [] for name in ("rnn-zoo", *PEERS)}
        for _ in range(arguments.rounds):
            speeds["rnn-zoo"].append(ours(cell, arguments))
            for name in PEERS:
                speeds[name].append(peer(name, cell, threads[name], arguments))
        for name, runs in speeds.items():
            speed = f"{median(runs):,.0f} ({min(runs):,.0f} to {max(runs):,.0f})"
            row(cell, name, speed, f"{median(speeds['rnn-zoo']) / median(runs):.2f}×")


if __name__ == "__main__":
    main()
