"""Beam search through each interface: its speed, and whether all give the same text."""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.commands import header, python, row
from zoo import runtime
from zoo.data.files import read_lines
from zoo.serving import loading


def timed(function):
    started = time.perf_counter()
    return function(), time.perf_counter() - started


def in_batches(decode, texts, size):
    return [text for start in range(0, len(texts), size) for text in decode(texts[start:][:size])]


def decoding(folder, path):
    texts = read_lines(path)
    printed, seconds, _ = python("-m", "zoo", "predict", folder, "--input", path)
    runs = {"predict --input, with start-up": (printed.decode().splitlines(), seconds)}
    runtime.start(loading.read_config(folder).encoder.units)
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as scratch:
        python("-m", "zoo", "export", folder, scratch)
        exported = tf.saved_model.load(f"{scratch}/1")
    model, serve = loading.load(folder), exported.signatures["serving_default"]
    interfaces = {
        "zoo.load": lambda own: [result.text for result in model.predict(own)],
        "export": lambda own: [t.decode() for t in serve(text=tf.constant(own))["text"].numpy()],
    }
    for name, decode in interfaces.items():
        runs[f"{name}, first call"] = timed(lambda decode=decode: decode(texts))
        for size in (len(texts), 7, 1):
            runs[f"{name}, {size} a call"] = timed(lambda d=decode, n=size: in_batches(d, texts, n))
    header(f"{len(texts):,} sources", "Seconds", "Texts that differ from the command's")
    expected = next(iter(runs.values()))[0]
    for name, (outputs, seconds) in runs.items():
        row(name, f"{seconds:.1f}", sum(a != b for a, b in zip(outputs, expected, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("sources", type=Path, metavar="FILE", help="one source a line")
    arguments = parser.parse_args()
    decoding(arguments.model, arguments.sources)


if __name__ == "__main__":
    main()
