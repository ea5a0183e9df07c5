"""Accuracy, time and memory of `python -m tasks.sentiment` on public data.

DATA is a folder laid out as docs/benchmarks.md describes.
"""

import argparse
import json
import random
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.baseline import CHARACTERS, METRICS, WORDS, best_linear_model
from benchmarks.commands import RECIPES, header, row, train
from zoo.cells.registry import BUILT_IN
from zoo.data.labelled import read_labelled
from zoo.data.labels import classes_of, label_ids
from zoo.data.reviews import imdb_reviews
from zoo.options import TableOptions

HEADLINE = ("--cell", "gru", "--bidirectional")
SEEDS = (0, 1, 2)

FILES = {
    "imdb": {"test": "imdb/test.jsonl.gz"},
    "sst2": {
        "train": "sst2/train_phrases.tsv.gz",
        "valid": "sst2/dev.tsv.gz",
        "test": "sst2/test.tsv.gz",
    },
    "nsmc": {"train": "nsmc/ratings_train_resampled.txt.gz", "test": "nsmc/ratings_test.txt.gz"},
}


def flags_for(name, data):
    return [part for split, file in FILES[name].items() for part in (f"--{split}", data / file)]


def pairs(examples):
    """(text, class number) pairs."""
    return list(
        zip(
            examples.texts,
            label_ids(examples.labels, classes_of(examples.labels)).tolist(),
            strict=True,
        )
    )


def split(name, which, data):
    file = FILES[name].get(which)
    return read_labelled(data / file, TableOptions()) if file else imdb_reviews()


def linear_scores(train_pairs, valid_pairs, test_pairs, features=WORDS, metric="accuracy"):
    texts, labels = zip(*test_pairs, strict=True)
    guesses = best_linear_model(train_pairs, valid_pairs, features, metric).predict(texts)
    return {metric: METRICS[metric](labels, guesses)}


def recipe(name, data):
    """A recipe, or the headline command on IMDB."""
    if name == "headline":
        report = train(*HEADLINE, *flags_for("imdb", data))
    else:
        report = train("--recipe", RECIPES / f"{name}.toml", *flags_for(name, data))
    header("Data", "Valid", "Test", "Seconds", "Peak GB")
    scores = (f"{report[which]['accuracy']:.4f}" for which in ("valid", "test"))
    row(name, *scores, f"{report['seconds']:.0f}", f"{report['gigabytes']:.2f}")


def linear(data):
    """TF-IDF with logistic regression on the same files."""
    header("Data", "TF-IDF test")
    for name, files in FILES.items():
        examples = split(name, "train", data)
        parts = (
            (examples, split(name, "valid", data))
            if "valid" in files
            else examples.hold_out(0.03, 0)
        )
        features = CHARACTERS if name == "nsmc" else WORDS
        scores = linear_scores(*map(pairs, (*parts, split(name, "test", data))), features)
        row(name, f"{scores['accuracy']:.4f}")


def few(data):
    """Defaults on 500 IMDB reviews, balanced and at 95:5, tested at the same ratio."""
    reviews, test = pairs(imdb_reviews()), pairs(split("imdb", "test", data))

    def sample(examples, count, positive_share, seed):
        positives = round(count * positive_share)
        rng = random.Random(seed)
        return [
            example
            for label, wanted in enumerate((count - positives, positives))
            for example in rng.sample([pair for pair in examples if pair[1] == label], wanted)
        ]

    header("Classes", "Model", "Metric", "Median", "Seeds")
    for share, metric in ((0.5, "accuracy"), (0.05, "macro_f1")):
        scored, scores = sample(test, 10_000, share, 0), {}
        for seed in SEEDS:
            few_reviews = sample(reviews, 500, share, seed)
            with tempfile.TemporaryDirectory() as folder:
                files = []
                for which, examples in (("train", few_reviews), ("test", scored)):
                    path = Path(folder, f"{which}.jsonl")
                    path.write_text("".join(json.dumps(pair) + "\n" for pair in examples))
                    files += [f"--{which}", path]
                for name, flags in (("defaults", ()), ("--bidirectional", HEADLINE)):
                    scores.setdefault(name, []).append(
                        train(*flags, *files, "--seed", seed)["test"]
                    )
            # The baseline trains on all 500, and is tuned on other reviews for free.
            valid = sample(reviews, 2_000, share, seed + 100)
            scores.setdefault("TF-IDF", []).append(
                linear_scores(few_reviews, valid, scored, metric=metric)
            )
        for name, runs in scores.items():
            values = [run[metric] for run in runs]
            seeds = ", ".join(f"{value:.3f}" for value in values)
            row(
                f"{100 - share * 100:.0f}:{share * 100:.0f}",
                name,
                metric,
                f"{median(values):.3f}",
                seeds,
            )


def cells(data):
    """Every cell, and every skip at four layers, on SST-2 with otherwise default options."""
    variants = [("--cell", cell) for cell in BUILT_IN]
    variants += [
        ("--layers", 4, "--skip", skip) for skip in ("none", "residual", "highway", "dense")
    ]
    header("Options", "Valid", "Test")
    for flags in variants:
        report = train("--bidirectional", *flags, *flags_for("sst2", data))
        scores = (f"{report[which]['accuracy']:.3f}" for which in ("valid", "test"))
        row(f"`{' '.join(map(str, flags))}`", *scores)


def main():
    suites = {"linear": linear, "few": few, "cells": cells}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["headline", *FILES, *suites])
    parser.add_argument("data", type=Path, metavar="DATA")
    arguments = parser.parse_args()
    suites.get(arguments.suite, partial(recipe, arguments.suite))(arguments.data)


if __name__ == "__main__":
    main()
