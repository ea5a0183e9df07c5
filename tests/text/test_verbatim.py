"""Tokens that keep their white space, and so can be written out again."""

from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from zoo.text.spelling import spellings
from zoo.text.tokenizer import Tokenizer
from zoo.text.vectors import read_vectors
from zoo.text.vocabulary import END, UNKNOWN


def learn(text, kind, end="\n"):
    return Tokenizer.learn([text], kind, 500, 1000, keep_case=True, end=end)


def written(tokenizer, ids):
    table, starts_line = spellings(tokenizer), (END, tokenizer.ids.get("\n"))
    steps = pairwise([END, *ids])
    return "".join(table[id_ + tokenizer.size * (last in starts_line)] for last, id_ in steps)


@pytest.mark.parametrize("kind", ["char", "word", "subword"])
@pytest.mark.parametrize("end", ["\n", ""])
@settings(max_examples=40)
@given(text=st.text("aAb1 \n\t.'’“é好한\u00a0\u2028", max_size=30))
@example(text='  He said, "It\'s 3.5!"\n\n\tOK  then \n')
@example(text="a" * 200)
def test_tokens_spell_the_text_they_came_from(kind, end, text):
    tokenizer = learn(text, kind, end)
    assert written(tokenizer, tokenizer.all_ids(text)) == text


def test_a_word_is_one_token_at_the_start_of_a_line_and_within_it():
    assert learn("", "word").tokens("a a,a\na") == [" a", " a", ",", "a", "\n", " a"]


def test_space_keeps_ready_tokens_and_ends_each_line():
    text = " <unk> rose  N\t% n't \r\n\nU.S. \n"
    tokenizer = learn(text, "space")
    assert "|".join(tokenizer.tokens(text)) == " <unk>| rose| N| %| n't|\n|\n| U.S.|\n"
    ids = list(tokenizer.all_ids(text))
    assert (ids.count(END), ids.count(UNKNOWN)) == (3, 0)


@pytest.mark.parametrize("kind", ["char", "word", "subword", "space"])
def test_line_ends_and_decomposed_letters_do_not_matter(kind):
    tokenizer = learn("é 한\nb", kind)
    assert tokenizer.tokens("e\u0301 \u1112\u1161\u11ab\r\nb") == tokenizer.tokens("é 한\nb")


def test_a_word_gets_its_vector_with_and_without_a_space_before_it():
    Path("vectors.txt").write_text("cat 1 2\nabsent 3 4\n")
    tokenizer = learn("cat (cat)", "word")
    extended, vectors = read_vectors(Path("vectors.txt"), tokenizer)
    assert extended.size == tokenizer.size
    assert {id_: vector.tolist() for id_, vector in vectors.items()} == {
        tokenizer.ids[" cat"]: [1, 2],
        tokenizer.ids["cat"]: [1, 2],
    }
