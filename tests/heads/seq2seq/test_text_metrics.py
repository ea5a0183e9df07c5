import math

import pytest
import sacrebleu

from zoo.heads.seq2seq import vocabulary
from zoo.heads.seq2seq.metrics import text_metrics
from zoo.types import signatures


def test_any_reference_is_right_and_the_nearest_counts():
    outputs = ["R IY D", "K AE T", "D  AA G"]
    references = [["R EH D", "R IY D"], ["B AH", "K AA T S"], ["D AA G"]]
    metrics = text_metrics(outputs, references, "none")
    assert metrics["sequence_error"] == pytest.approx(1 / 3)
    assert metrics["token_error"] == pytest.approx(2 / (3 + 4 + 3))


def test_bleu_and_chrf_are_sacrebleus_with_its_signature():
    output, reference = "The cat sat down.", "The cat sat down again."
    metrics = text_metrics([output], [[reference]], "13a")
    precisions = 5 / 5 * 3 / 4 * 2 / 3 * 1 / 2
    assert metrics["bleu"] == pytest.approx(100 * math.exp(1 - 6 / 5) * precisions**0.25)
    assert metrics["chrf"] == sacrebleu.corpus_chrf([output], [[reference]]).score
    assert signatures(metrics)["bleu"].startswith("nrefs:1|case:mixed|eff:no|tok:13a|")


@pytest.mark.parametrize(
    ("texts", "tokens", "bleu_tokens"),
    [
        (["cat", "dog", "horse"], "char", "char"),
        (["我喜欢在周末的早上喝咖啡。", "今天天气很好，我们去公园吧。"], "char", "char"),
        (["The cat sat.", "A dog ran off."], "subword", "13a"),
        (["kitchen", "garden"] * 50, "subword", "13a"),
    ],
)
def test_tokens_suit_the_texts(texts, tokens, bleu_tokens):
    assert vocabulary.suggested_tokens(texts) == tokens
    assert vocabulary.suggested_bleu_tokens(tokens, texts) == bleu_tokens


def test_case_is_kept_only_where_it_can_mean_something():
    assert vocabulary.uses_both_cases(["Sie essen", "das Essen"])
    assert not vocabulary.uses_both_cases(["READ", "WRITE"])
    assert not vocabulary.uses_both_cases(["read", "write"])
