"""Accuracy and time of `python -m tasks.seq2seq`. Further flags go to that command.

DATA is a folder laid out as docs/benchmarks.md describes.
"""

import argparse
from pathlib import Path

from benchmarks.commands import RECIPES, header, row, train

METRICS = ("loss", "sequence_error", "token_error", "bleu", "chrf")
CORPORA = {
    "default": {},
    "cmudict": {
        "train": "cmudict/cmudict-0.7b.train-dev-20-21.gz",
        "valid": "cmudict/cmudict-0.7b.train-dev-1-21",
        "test": "cmudict/cmudict-0.7b.test",
    },
    "multi30k": {
        "train": "multi30k/tok/train.lc.norm.tok.de.gz",
        "train-target": "multi30k/tok/train.lc.norm.tok.en.gz",
        "valid": "multi30k/tok/val.lc.norm.tok.de",
        "valid-target": "multi30k/tok/val.lc.norm.tok.en",
        "test": "multi30k/tok/test_2016_flickr.lc.norm.tok.de",
        "test-target": "multi30k/tok/test_2016_flickr.lc.norm.tok.en",
    },
    "babi": {"train": "babi/qa1_train.tsv.gz", "test": "babi/qa1_test.tsv.gz"},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("suite", choices=CORPORA)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", help="keep the model in this folder")
    arguments, flags = parser.parse_known_args()
    if files := CORPORA[arguments.suite]:
        flags += [f"--{name}={arguments.data / file}" for name, file in files.items()]
        flags.append(f"--recipe={RECIPES / arguments.suite}.toml")
    report = train(*flags, task="seq2seq", out=arguments.out)
    header(arguments.suite, *METRICS)
    for split in filter(report.get, ("valid", "test")):
        row(split, *(f"{report[split][name]:.4f}" for name in METRICS))
    print(f"\n{report['seconds']:.0f} s, {report['gigabytes']:.2f} GB")
    print(f"{report['parameters']:,} parameters", report["signatures"], report["samples"], sep="\n")


if __name__ == "__main__":
    main()
