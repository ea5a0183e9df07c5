import re

import pytest

from zoo import InputError
from zoo.data.labelled import Labelled
from zoo.data.negations import with_negations


def test_a_negation_turns_the_label_of_a_word_that_leans():
    texts = ["It was very fine. It is so long!", "They are really dull, it's very long."] * 6
    more = with_negations(Labelled(texts, ["up", "down"] * 6, ""), ["down", "up"], 200, seed=0)
    assert more.texts[:12] == texts
    for text, label in list(more)[12:]:
        assert "long" not in text
        assert (label == "up") == ("fine" in text) ^ bool(re.search("not|n't|never|far from", text))
    assert more.labels.count("up") == 106


def test_other_languages_are_refused():
    with pytest.raises(InputError, match="English"):
        with_negations(Labelled(["좋다", "싫다"], ["1", "0"], ""), ["0", "1"], 9, seed=0)
