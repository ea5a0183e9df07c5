"""Checks of a tagger's scorer and of its splitting.

DATA is a folder laid out as docs/benchmarks.md describes.
"""

from benchmarks.catalogue import RUNS
from benchmarks.commands import header, row, run_suite
from zoo.data.files import read_text
from zoo.data.tagged import read_tagged
from zoo.heads.tagging.metrics import span_counts, span_metrics
from zoo.heads.tagging.vocabulary import learn_words
from zoo.options import TaggedOptions, TokenOptions
from zoo.text.splitting import Splitter, offsets


def scorer(data):
    """Two outputs whose scores are published."""
    cases = {
        "conlleval": [("conlleval/output.txt", "4"), ("conlleval/output.txt", "3")],
        "wnut17": [("wnut17/submission_uh_ritual.txt", None), (RUNS["wnut17"].files["test"], None)],
    }
    header("Output", "Gold", "Found", "Correct", "F1")
    for name, files in cases.items():
        tags = [read_tagged(data / file, TaggedOptions(tag_column=n)).tags for file, n in files]
        counts = (count.total() for count in span_counts(*tags))
        row(name, *counts, f"{100 * span_metrics(*tags)['f1']:.2f}")


def splitting(data):
    """The tokens made from the treebank's raw test sentences, against its own."""
    first, last = (RUNS["ewt"].paths(data)[split] for split in ("train", "test"))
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


if __name__ == "__main__":
    run_suite(__doc__, scorer, splitting)
