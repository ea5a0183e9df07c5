"""Language models: the Kneser-Ney baseline, stability with carried state, and memory.

DATA is a folder laid out as docs/benchmarks.md describes.
"""

import itertools
import json
import math
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import commands
from benchmarks.catalogue import RUNS
from benchmarks.commands import header, row, run_suite
from benchmarks.kneser_ney import log_probabilities
from tasks import language_model
from tasks.language_model import Options, prepare
from zoo.cells.registry import BUILT_IN
from zoo.data.corpus import read_corpus
from zoo.data.reviews import imdb_text
from zoo.options import TextTableOptions

SHAKESPEARE = RUNS["lm-shakespeare"].files["train"]
CORPORA = {
    "reviews": ({}, None),
    "shakespeare": ({"train": SHAKESPEARE}, "char"),
    "ptb": (RUNS["ptb"].files, "space"),
}

train = partial(commands.train, task="language_model")


def ngrams(data):
    """Kneser-Ney on the tokens that the command would use, at the order that validates best."""
    header("Text", "Order", "Split", "Loss", "Perplexity")
    for name, (files, kind) in CORPORA.items():
        paths = {split: data / file for split, file in files.items()}
        _, _, tokenizer, streams = prepare(Options(tokens=kind, **paths))
        seen, longest = streams.pop("train"), 9 if kind == "char" else 5
        losses = {
            split: [-own.mean() for own in log_probabilities(seen, ids, tokenizer.size, longest)]
            for split, ids in streams.items()
        }
        best = losses["valid"].index(min(losses["valid"]))
        for split, own in losses.items():
            row(name, best + 1, split, f"{own[best]:.4f}", f"{math.exp(own[best]):.2f}")


def stability(data):
    """Every cell trains for 20,000 steps at a constant rate, then reads on without a reset."""
    header("Cell", "Step 2,000", "Step 20,000", "Largest rise", "In segments", "In one pass")
    held_out = read_corpus(data / SHAKESPEARE, TextTableOptions()).hold_out(0.1)[1].texts
    small = {"units": 64, "batch_size": 8, "bptt": 16, "dropout": 0.0, "threads": 1}
    steady = {"schedule": "constant", "learning_rate": 2e-3, "max_steps": 20_000, "patience": 10}
    for cell in BUILT_IN:
        with tempfile.TemporaryDirectory() as out:
            options = Options(train=data / SHAKESPEARE, tokens="char", cell=cell, out=out)
            result = language_model.train(replace(options, **small, **steady))
            history = Path(out, "history.jsonl").read_text().splitlines()
        losses = [json.loads(line)["valid"]["loss"] for line in history]
        rise = max(loss - min(losses[: index + 1]) for index, loss in enumerate(losses))
        one_pass = -result.model.score(held_out)[0] / result.examples["valid"]
        figures = losses[0], losses[-1], rise, result.valid["loss"], one_pass
        row(cell, *(f"{value:.4f}" for value in figures))


def memory(_):
    """300 steps on one file of 10 MB and of 100 MB: the default reviews, repeated."""
    header("Text", "Kind", "Tokens", "Peak GB")
    texts = imdb_text().texts
    cases = [(10, "word"), (100, "word"), (100, "subword"), (100, "char")]
    for megabytes, kind in cases:
        with tempfile.TemporaryDirectory() as folder:
            path, reviews = Path(folder, "large.txt"), itertools.cycle(texts)
            with path.open("wb") as file:
                file.write("🎬".encode())  # Python then holds the text at four bytes a character
                while file.tell() < megabytes * 10**6:
                    file.write(f"{next(reviews)}\n".encode())
            flags = ("--tokens", kind, "--vocab-size", 50_000 if kind == "word" else 10_000)
            flags += ("--max-steps", 300, "--eval-every", 300)
            report = train("--train", path, *flags, "--valid-share", 0.005)
        row(
            f"{megabytes} MB",
            kind,
            f"{report['examples']['train']:,}",
            f"{report['gigabytes']:.2f}",
        )


if __name__ == "__main__":
    run_suite(__doc__, ngrams, stability, memory)
