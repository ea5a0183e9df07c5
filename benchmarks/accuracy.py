"""Classifiers beside a linear model: on few examples, by transfer, and with every cell.

DATA is a folder laid out as docs/benchmarks.md describes.
"""

import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.baseline import CHARACTERS, METRICS, WORDS, best_linear_model
from benchmarks.catalogue import RUNS
from benchmarks.commands import header, row, run_suite, train
from zoo.cells.registry import BUILT_IN
from zoo.data.labelled import read_labelled
from zoo.data.labels import classes_of, label_ids
from zoo.data.reviews import imdb_reviews
from zoo.options import TableOptions

HEADLINE = ("--cell", "gru", "--bidirectional")
SEEDS = (0, 1, 2)

FILES = {name: RUNS[name].files for name in ("imdb", "sst2", "nsmc")}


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


def sample(examples, count, positive_share, seed):
    positives, rng = round(count * positive_share), random.Random(seed)
    return [
        example
        for label, wanted in enumerate((count - positives, positives))
        for example in rng.sample([pair for pair in examples if pair[1] == label], wanted)
    ]


def on_few(data, count, share, metric, models, tested=None):
    """A row for each of the `models`, which are flags by name, and one for the baseline."""
    reviews, test = pairs(imdb_reviews()), pairs(split("imdb", "test", data))
    scored, scores = sample(test, tested, share, 0) if tested else test, defaultdict(list)
    for seed in SEEDS:
        few_reviews = sample(reviews, count, share, seed)
        with tempfile.TemporaryDirectory() as folder:
            files = []
            for which, examples in (("train", few_reviews), ("test", scored)):
                path = Path(folder, f"{which}.jsonl")
                path.write_text("".join(json.dumps(pair) + "\n" for pair in examples))
                files += [f"--{which}", path]
            for name, flags in models.items():
                scores[name].append(train(*flags, *files, "--seed", seed)["test"][metric])
        # The baseline trains on them all, and is tuned on other reviews for free.
        valid = sample(reviews, 2_000, share, seed + 100)
        scores["TF-IDF"].append(linear_scores(few_reviews, valid, scored, metric=metric)[metric])
    for name, values in scores.items():
        classes, seeds = f"{100 - share * 100:.0f}:{share * 100:.0f}", map("{:.3f}".format, values)
        row(classes, name, metric, f"{median(values):.3f}", ", ".join(seeds))


def few(data):
    """Defaults on 500 IMDB reviews, balanced and at 95:5, tested at the same ratio."""
    header("Classes", "Model", "Metric", "Median", "Seeds")
    for share, metric in ((0.5, "accuracy"), (0.05, "macro_f1")):
        on_few(data, 500, share, metric, {"defaults": (), "--bidirectional": HEADLINE}, 10_000)


def transfer(data):
    """1,000 IMDB reviews, from nothing and from a language model."""
    header("Classes", "Model", "Metric", "Median", "Seeds")
    models = {"--bidirectional": HEADLINE, "--pretrained": ("--pretrained", "lm-reviews-en")}
    on_few(data, 1_000, 0.5, "accuracy", models)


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


if __name__ == "__main__":
    run_suite(__doc__, linear, few, transfer, cells)
