"""A tagging task whose tags come free with any text: restoring capitals and punctuation.

A tag is a word's case followed by the mark after it, as in `lower`, `Title,` and `UPPER?`.
"""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from zoo.data.corpus import read_corpus
from zoo.data.tagged import Example, Tagged, TaggedSource, read_tagged
from zoo.errors import InputError
from zoo.options import FileOptions, TaggedOptions, TextTableOptions

_WORD_AND_GAP = re.compile(r"((?:\d+(?:[.,:/-]\d+)+|[^\W_])[^\W_]*(?:['’_-][^\W_]+)*)([\W_]*)")
_MARKS = {"?": "?", ".": ".", "!": ".", ",": ",", ";": ",", ":": ","}
_CASES = {"lower": str.lower, "Title": str.capitalize, "UPPER": str.upper}
_PASSAGE_WORDS = 30


def restoration_examples(texts: Iterable[str], origin: str) -> Tagged:
    """Passages of a few whole sentences, in lower case and without punctuation."""
    paragraphs = (paragraph for text in texts for paragraph in text.split("\n"))
    return Tagged([example for each in paragraphs for example in _passages(each, origin)], origin)


def read_restoration(
    source: TaggedSource, options: TaggedOptions, known: Collection[str]
) -> Tagged:
    """Like `read_tagged`, but files hold plain text, which is its own answer."""
    if not isinstance(source, str | os.PathLike):
        return read_tagged(source, options, known)
    corpus = read_corpus(source, TextTableOptions(**vars(options.part(FileOptions))))
    if not (data := restoration_examples(corpus.texts, corpus.origin)):
        raise InputError(f"{source} has no words; give text with its capitals and punctuation")
    return data


def restored(tokens: Iterable[str], tags: Iterable[str]) -> str:
    """The text that some tags describe."""
    return " ".join(
        _CASES[tag[:5]](token) + tag[5:] for token, tag in zip(tokens, tags, strict=True)
    )


def _passages(paragraph: str, origin: str) -> Iterator[Example]:
    tokens, tags = [], []
    for word, gap in _WORD_AND_GAP.findall(paragraph):
        token, case = _token_and_case(word)
        tokens.append(token)
        tags.append(_tag(case, gap))
        if len(tokens) >= _PASSAGE_WORDS and tags[-1][-1] in ".?":
            yield Example(tokens, tags, origin)
            tokens, tags = [], []
    if tokens:
        yield Example(tokens, tags, origin)


@cache
def _token_and_case(word: str) -> tuple[str, str]:
    is_upper = word.isupper() and sum(map(str.isalpha, word)) > 1
    return sys.intern(word.lower()), "UPPER" if is_upper else "Title" if word[
        0
    ].isupper() else "lower"


@cache
def _tag(case: str, gap: str) -> str:
    return sys.intern(case + next((mark for char, mark in _MARKS.items() if char in gap), ""))
