from itertools import pairwise, product

import numpy as np
import pytest

from zoo.data.schemes import spans
from zoo.data.tagged import read_tagged
from zoo.heads.tagging.metrics import baseline_metrics, tagging_metrics
from zoo.heads.tagging.tagset import TagSet
from zoo.options import TaggedOptions

WRITTEN = {
    "IOB1": "I_X I_X I_X B_X O I_Y B_Y I_Y I_Y",
    "BIO": "B-X I-X I-X B-X O B-Y B-Y I-Y I-Y",
    "BIOES": "B-X I-X L-X U-X O U-Y B-Y I-Y L-Y",
}


@pytest.mark.parametrize(("own", "other"), list(product(WRITTEN, WRITTEN)))
def test_any_scheme_is_rewritten_in_the_users_own(own, other):
    tagset = TagSet.learn([WRITTEN[own].split()], own)
    assert tagset.in_scheme(WRITTEN[other].split()) == WRITTEN[own].split()


@pytest.mark.parametrize("scheme", WRITTEN)
def test_the_allowed_paths_are_each_choice_of_spans_once(scheme):
    tagset = TagSet.learn([WRITTEN[scheme].split()], scheme)
    allowed, states = tagset.allowed(), range(len(tagset.states))
    paths = [
        p for p in product(states, repeat=3) if all(allowed[x] for x in pairwise([-1, *p, -1]))
    ]
    sentences = [[tagset.tags[tagset.states[state][0]] for state in path] for path in paths]
    # Three tokens in three parts, in two or in one; a single token may also be outside.
    assert len({tuple(spans(tags)) for tags in sentences}) == len(paths) == 3**3 + 2 * 3 * 2 + 2
    assert all(tagset.in_scheme(tags) == tags for tags in sentences)
    assert tagset.state_ids(sentences).tolist() == np.ravel(paths).tolist()


def test_spans_count_only_if_they_match_exactly():
    gold = [["B-X", "I-X", "O", "B-Y"], ["B-X"], ["B-X", "B-Z"]]
    found = [["B-X", "O", "O", "B-Y"], ["I-X"], ["B-Y", "O"]]
    metrics = tagging_metrics(TagSet("BIO", ["B-X", "B-Y", "I-X", "O"]), found, gold)
    assert metrics == pytest.approx(
        {"accuracy": 3 / 7, "precision": 2 / 4, "recall": 2 / 5, "f1": 4 / 9}
        | {"precision/X": 1 / 2, "recall/X": 1 / 3, "f1/X": 2 / 5, "support/X": 3}
        | {"precision/Y": 1 / 2, "recall/Y": 1, "f1/Y": 2 / 3, "support/Y": 1}
        | {"precision/Z": 0, "recall/Z": 0, "f1/Z": 0, "support/Z": 1}
    )


def test_plain_tags_get_accuracy_for_known_and_unseen_words():
    tagset, is_known = TagSet("plain", ["IN", "NN"]), np.array([True, True, False, False])
    metrics = tagging_metrics(
        tagset, [["IN", "NN", "NN", "NN"]], [["IN", "NN", "NN", "X"]], is_known
    )
    assert metrics == pytest.approx(
        {"accuracy": 0.75, "known_accuracy": 1, "unseen_accuracy": 0.5, "macro_f1": (1 + 0.8) / 3}
    )


def test_the_baseline_gives_each_word_its_commonest_tag():
    train, valid = (
        read_tagged([(list(words), list(tags))], TaggedOptions())
        for words, tags in (("aaabbb", "XXYYYY"), ("abca", "XYYY"))
    )
    assert baseline_metrics(TagSet("plain", ["X", "Y"]), train, valid)["accuracy"] == 3 / 4
