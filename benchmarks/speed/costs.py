"""Reading, start-up, export, inspection, peak memory, and growth at ten times the size."""

import csv
import itertools
import subprocess
import sys

from benchmarks.commands import python
from benchmarks.speed.harness import KERAS, OURS, THREADS, Timing, apart, best, seconds
from benchmarks.speed.models import documents, prepared, saved, sentences
from zoo.data.labelled import read_labelled
from zoo.options import TableOptions, TextOptions
from zoo.training.run import learn_tokenizer


def make(out):
    """The model of `make run`."""
    saved(prepared("sentiment", "documents", bidirectional=True)[0], out)


def _tokenise(texts):
    tokenizer, _ = learn_tokenizer(texts, TextOptions())
    return list(map(tokenizer.encode, texts))


def _alone(case, value, unit="s"):
    return Timing("costs", case, unit, {OURS: value})


def run(scratch):
    for copies in (1, 10):
        rows, table = documents() * copies, scratch / "reviews.csv"
        with table.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        reading = seconds(lambda table=table: read_labelled(table, TableOptions()))
        yield _alone(f"reading a CSV of {len(rows):,} reviews", reading)
        texts = [text for text, _ in rows]
        times = {OURS: seconds(lambda texts=texts: _tokenise(texts))}
        times[KERAS] = best("keras_peer:tokenising", THREADS[-1:], texts)["all"]
        yield Timing(
            "costs", f"learning and applying a tokenizer, {len(rows):,} reviews", "s", times
        )
        flags = ("--train", table, "--epochs", 1, "--out", scratch / f"trained-{copies}")
        _, taken, peak = python(
            "-m", "tasks.sentiment", "--bidirectional", "--adversarial", 0, *flags
        )
        yield _alone(f"`tasks.sentiment`, an epoch of {len(rows):,} reviews", taken)
        yield _alone(f"`tasks.sentiment`, {len(rows):,} reviews: peak memory", peak, "GB")

    for command in ("tasks.seq2seq --help", "tasks.compare tagging --help", "zoo predict"):
        words = [sys.executable, "-m", *command.split()]
        taken = seconds(lambda words=words: subprocess.run(words, capture_output=True, check=False))
        yield _alone(f"`{command}`" + " with no model" * (command == "zoo predict"), taken)

    apart("costs:make", folder := scratch / "default")
    yield _alone("`import keras`, for comparison", python("-c", "import keras")[1])
    yield _alone("`predict`, one text", python("-m", "zoo", "predict", folder, "not bad")[1])
    yield _alone("`export`", python("-m", "zoo", "export", folder, scratch / "export")[1])
    lines, page = scratch / "lines.txt", scratch / "page.html"
    for count in (100_000, 1_000_000):
        with lines.open("w", encoding="utf-8") as file:
            texts = itertools.cycle(dict(sentences()))
            file.writelines(f"{n} {text}\n" for n, text in zip(range(count), texts, strict=False))
        _, taken, peak = python("-m", "zoo", "predict", folder, "--input", lines)
        yield _alone(f"`predict --input`, {count:,} sentences", taken)
        yield _alone(f"`predict --input`, {count:,} sentences: peak memory", peak, "GB")
    for tokens in (50_000, 500_000):
        flags = ("--input", table, "--out", page, "--max-tokens", tokens)
        _, taken, peak = python("-m", "zoo", "inspect", folder, *flags)
        yield _alone(f"`inspect`, {tokens:,} tokens", taken)
        yield _alone(f"`inspect`, {tokens:,} tokens: peak memory", peak, "GB")
