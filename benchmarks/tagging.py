"""Accuracy and time of `python -m tasks.tagging`, and checks of its scorer and its splitting.

DATA is a folder laid out as docs/benchmarks.md describes.
"""

import argparse
from pathlib import Path

from benchmarks.commands import RECIPES, header, row, train
from zoo.data.files import read_text
from zoo.data.tagged import read_tagged
from zoo.heads.tagging.metrics import span_counts, span_metrics
from zoo.heads.tagging.vocabulary import learn_words
from zoo.options import TaggedOptions, TokenOptions
from zoo.text.splitting import Splitter, offsets

SPLITS = ("train", "valid", "test")
GLOVE = "glove/glove.6B.50d.subset.txt.gz"
CORPORA = {
    "reviews": [],
    "ewt": [f"ud_english_ewt/en_ewt-ud-{split}.conllu.gz" for split in ("train", "dev", "test")],
    "conll2003": [f"conll2003/eng.{split}" for split in ("train.gz", "testa", "testb")],
    "wnut17": [
        f"wnut17/{name}"
        for name in ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated")
    ],
}


def corpus(name, data, with_recipe, with_vectors):
    """One run, with the defaults or with the corpus's recipe."""
    flags = [f"--{split}={data / file}" for split, file in zip(SPLITS, CORPORA[name], strict=False)]
    recipe = "conll2003-vectors" if name == "conll2003" and with_vectors else name
    flags += [f"--recipe={RECIPES / recipe}.toml"] * with_recipe
    flags += [f"--vectors={data / GLOVE}"] * with_vectors
    report = train(*flags, task="tagging")
    metrics = [m for m in ("accuracy", "unseen_accuracy", "macro_f1", "f1") if m in report["valid"]]
    header(name, *metrics)
    for split in filter(report.get, ("valid", "baseline", "test")):
        row(split, *(f"{report[split][m]:.4f}" if m in report[split] else "" for m in metrics))
    print(f"\n{report['seconds']:.0f} s, {report['gigabytes']:.2f} GB", report.get("sample", ""))


def scorer(data):
    """Two outputs whose scores are published."""
    cases = {
        "conlleval": [("conlleval/output.txt", "4"), ("conlleval/output.txt", "3")],
        "wnut17": [("wnut17/submission_uh_ritual.txt", None), (CORPORA["wnut17"][2], None)],
    }
    header("Output", "Gold", "Found", "Correct", "F1")
    for name, files in cases.items():
        tags = [read_tagged(data / file, TaggedOptions(tag_column=n)).tags for file, n in files]
        counts = (count.total() for count in span_counts(*tags))
        row(name, *counts, f"{100 * span_metrics(*tags)['f1']:.2f}")


def splitting(data):
    """The tokens made from the treebank's raw test sentences, against its own."""
    first, _, last = (data / file for file in CORPORA["ewt"])
    tokenizer, _ = learn_words(read_tagged(first, TaggedOptions()).tokens, TokenOptions())
    config = tokenizer.config
    split = Splitter(config.lexicon.splitting, config.characters, tokenizer.normalize)
    lines = read_text(last).split("\n")
    texts = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    right = total = 0
    for text, gold in zip(texts, read_tagged(last, TaggedOptions()).tokens, strict=True):
        found, wanted = (set(offsets(text, tokens)) for tokens in (split(text), gold))
        right, total = right + len(found & wanted), total + len(found) + len(wanted)
    print(f"token F1 {2 * right / total:.4f}")


def main():
    suites = {"scorer": scorer, "splitting": splitting}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=[*CORPORA, *suites])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--recipe", action="store_true", help="use the corpus's recipe")
    parser.add_argument("--vectors", action="store_true", help="use GloVe")
    arguments = parser.parse_args()
    if arguments.suite in suites:
        suites[arguments.suite](arguments.data)
    else:
        corpus(arguments.suite, arguments.data, arguments.recipe, arguments.vectors)


if __name__ == "__main__":
    main()
