"""The tokenizer inside an export against the one in Python."""

import sys
import unicodedata
from functools import cache
from typing import get_args

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from zoo.data.batching import pad
from zoo.text.graph import GraphTokenizer
from zoo.text.tokenizer import Tokenizer
from zoo.types import TokenKind

TRICKY = "aAbeE'’  \n\r\u2000.\t\0\u0085\u2028éİßΣ\u0301\u0323\u0302\u0345▁\\^]-"
TRICKY += "한\u1112\u1161\u11ab好が\u3099\u200d"
CORPUS = [*TRICKY, "abe abbe bee été 한한 好好 a'b", "b" * 70]
TEXTS = st.lists(st.text(st.sampled_from(TRICKY)) | st.text(), max_size=6)


@cache
def both(kind, keep_case=False, max_length=12, end=None):
    corpus = CORPUS if max_length == 12 else [decomposable()]
    tokenizer = Tokenizer.learn(corpus, kind, 20_000, max_length, keep_case, end)
    if kind == "space" and end is None:
        tokenizer = tokenizer.with_ngrams(["a b e a b"] * 2, longest=3, count=9)
    signature = [tf.TensorSpec([None], tf.string)]
    graph = GraphTokenizer(tokenizer)
    return tokenizer, tf.function(lambda t: graph.batch(*graph.read(t)), signature, autograph=False)


def decomposable():
    chars = map(chr, range(sys.maxunicode + 1))
    return "".join(char for char in chars if not unicodedata.is_normalized("NFD", char))


def assert_agree(tokenizer, graph, texts):
    rows = [tokenizer.encode(text) for text in texts]
    expected = pad(rows or [np.zeros(0)], len(rows), max([1, *map(len, rows)]))
    assert graph(tf.constant(texts, tf.string)).numpy().tolist() == expected.tolist()


@pytest.mark.parametrize("kind", get_args(TokenKind))
@pytest.mark.parametrize("end", [None, "\n", ""], ids=["plain", "lines", "files"])
@settings(max_examples=150)
@given(texts=TEXTS)
@example(texts=[])
@example(texts=["", ""])
@example(texts=["a\r\n\n b  e \n", "\n", " ", "\r\r\n\ta\n\u0301", "a \u0301\u00a0b"])
@example(texts=["a b e a", "b e", "a"])
@example(texts=["e", "\u0301\u0323", "\u1112", "\u1161"])
@example(texts=["b" * 64, "b" * 134 + " a", "b" * 1_000_000, " " * 383 + "ab"])
def test_agrees_on_any_text(kind, end, texts):
    assert_agree(*both(kind, end is not None, end=end), texts)


@pytest.mark.parametrize("keep_case", [False, True])
def test_agrees_on_every_decomposable_character(keep_case):
    texts = [decomposable(), unicodedata.normalize("NFD", decomposable())]
    assert_agree(*both("char", keep_case, max_length=50_000), texts)


def test_bytes_that_are_not_utf8_read_as_the_replacement_character():
    tokenizer, graph = both("word")
    assert graph([b"abe \xff bee"])[0].numpy().tolist() == tokenizer.encode("abe � bee").tolist()
