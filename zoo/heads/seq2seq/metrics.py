"""Comparing outputs with their references."""

from collections.abc import Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from zoo.types import BleuTokens, Metrics, Signed


def text_metrics(
    outputs: Sequence[str], references: Sequence[Sequence[str]], tokens: BleuTokens
) -> Metrics:
    """Error rates, BLEU and chrF. Each output has one or more references, and any will do.

    Token errors are the edits to the nearest reference, over the tokens of those references.
    """
    # `force` stops a warning about text that was tokenised before.
    bleu = BLEU(tokenize=tokens, force=True)
    wrong = edits = total = 0
    for output, own in zip(outputs, references, strict=True):
        wrong += output.split() not in map(str.split, own)
        written, *wanted = (bleu.tokenizer(text).split() for text in (output, *own))
        distance, length = min((Levenshtein.distance(written, w), len(w)) for w in wanted)
        edits, total = edits + distance, total + length
    metrics = {"sequence_error": wrong / len(outputs), "token_error": edits / max(total, 1)}
    streams = list(zip_longest(*references))
    for name, scorer in (("bleu", bleu), ("chrf", CHRF())):
        metrics[name] = figure = Signed(scorer.corpus_score(outputs, streams).score)
        figure.signature = str(scorer.get_signature())
    return metrics
