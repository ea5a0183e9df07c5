"""Splitting raw text and describing its words, in Python and inside an export."""

import unicodedata
from functools import cache

import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from zoo.heads.tagging.vocabulary import learn_words
from zoo.options import TokenOptions
from zoo.text.graph_words import GraphWords
from zoo.text.lexicon import CASE, FIRST_CHARACTER, WORD, Lexicon
from zoo.text.splitting import Splitter, Splitting, offsets

TREEBANKS = {
    "english": "I do n't e-mail Mr. Li - no . No. 1 - no . :) - - 北京 北京大学 大学 生活 např.",
    "news": "don't well-known cannot",
    "french": "l' eau l' air qu' il qu' elle",
    "characters": "北 京 a 한",
    "restoring": "it's",
}
TRICKY = [
    *"aAnNtsl'’.-:)@#1 \n\u2000\t\0é\u0301İß한\u1112\u1161北京大学生活\u200d👍🏽",
    "n't",
    "Mr",
]


@cache
def learned(name):
    fixed = Splitting("word", punctuation=False) if name == "restoring" else None
    kind = "char" if name == "characters" else "word"
    tokenizer, _ = learn_words([TREEBANKS[name].split()] * 2, TokenOptions(tokens=kind), fixed)
    config, normalize = tokenizer.config, tokenizer.normalize
    splitter = Splitter(config.lexicon.splitting, config.characters, normalize)
    return tokenizer, splitter, Lexicon(config.lexicon, tokenizer.ids, normalize)


@cache
def in_graph(name):
    words = GraphWords(learned(name)[0])

    def read(texts):
        tokens = words.split(texts)
        return tokens, words.features(tokens.values)

    return tf.function(read, input_signature=[tf.TensorSpec([None], "string")], autograph=False)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("english", "I can't, she WON’T.", "I ca n't , she WO N’T ."),
        ("english", "Zoë's shouldn't've cannot", "Zoë 's should n't 've can not"),
        ("english", "O'Brien's dogs' 'toys'", "O'Brien 's dogs ' ' toys '"),
        ("english", '("Mr. Li")... No.', '( " Mr. Li " ) ... No .'),
        ("english", "E-mail a well-known U.S. firm:)", "E-mail a well - known U.S. firm :)"),
        ("english", "$1,200.50 at 5:30, #1", "$ 1,200.50 at 5:30 , # 1"),
        ("english", "(www.a.org/b), c.d@e.fr.", "( www.a.org/b ) , c.d@e.fr ."),
        ("english", "@bob_1 #yes 👍🏽👨\u200d👩!!", "@bob_1 #yes 👍🏽 👨\u200d👩 !!"),
        ("english", "北京大学生活好，北京。Např.", "北京大学 生活 好 ， 北京 。 Např."),
        ("news", "won't ill-fated cannot", "won't ill-fated cannot"),
        ("french", "Qu’il voit l'été aujourd'hui", "Qu’ il voit l' été aujourd'hui"),
        ("characters", "한국 ab北", "한 국 a b 北"),
        ("restoring", '"Well," it\'s (good)!', "Well it's good"),
    ],
)
def test_text_is_split_as_the_training_data_is(name, text, tokens, form):
    text, tokens = (unicodedata.normalize(form, each) for each in (text, tokens))
    assert learned(name)[1](text) == tokens.split()


def test_offsets_point_into_the_text_as_given():
    text = " Zoe\u0308's\t\ta a"
    assert offsets(text, learned("english")[1](text)) == [(1, 5), (5, 7), (9, 10), (11, 12)]


def test_case_is_a_feature_of_its_own_in_any_script():
    words = ["li", "Li", "LI", "lI", "мир", "Мир", "МИР", "мИр", "E\u0301t", "Ét", "北"]
    features = learned("english")[2]([words]).features[1:]
    assert features[:, CASE].tolist() == [0, 1, 7, 2, 0, 1, 7, 2, 1, 1, 4]
    assert len({tuple(row[[WORD, FIRST_CHARACTER]]) for row in features[:4]}) == 1


def test_a_long_word_is_read_from_both_ends():
    rows = learned("english")[2]([["nonnnnn" + "e" * 99 + "llllloi", "nonnnnnllllloi"]]).features
    assert rows[1].tolist() == rows[2].tolist()


@pytest.mark.parametrize("name", TREEBANKS)
@settings(max_examples=80)
@given(texts=st.lists(st.lists(st.sampled_from(TRICKY)).map("".join) | st.text(), max_size=5))
@example(texts=[])
@example(texts=["", " "])
@example(
    texts=["北京大学生活" * 9, "Mr . Mr", ".", "cannot cannot,gonna l'l'a", "nonnnnneeeelllllloi"]
)
@example(texts=["(www.a.org/b), c.d@e.fr. U.S.A. 1,2.3-x shouldn't've"])
def test_the_export_agrees_on_any_text(name, texts):
    _, split, lexicon = learned(name)
    expected = list(map(split, texts))
    tokens, features = in_graph(name)(tf.constant(texts, tf.string))
    assert [[token.decode() for token in row] for row in tokens.to_list()] == expected
    words = lexicon(expected)
    assert features.numpy().tolist() == words.features[[0, *words.places]].tolist()


def test_a_long_word_among_many_pieces_is_not_padded():
    """Padded, these would fill 10 billion slots."""
    tokens, _ = in_graph("english")(tf.constant(["w" * 200_000 + ",;" * 25_000]))
    assert tokens.row_lengths().numpy().tolist() == [50_001]
