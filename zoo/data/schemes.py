"""Tags that mark spans: IOB1, BIO and BIOES.

Every scheme is a way to write a token's position in its span: B(egins), I(nside), E(nds), S(ingle)
or O(utside). BILOU and BMES are BIOES in other letters.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from zoo.types import Scheme

_SPAN_TAG = re.compile(r"O|([BIESLUM])(?:[-_](.+))?", re.S)
_SAME_LETTERS = str.maketrans("LUM", "ESI")


class Mark(NamedTuple):
    """One of the letters BIOES, and the span's type, which is None outside any span."""

    letter: str
    type: str | None

    def __str__(self) -> str:
        return f"{self.letter}-{self.type}" if self.type else self.letter


OUTSIDE = Mark("O", None)


def is_span_tag(tag: str) -> bool:
    """Whether it has the form of O, B-TYPE, B_TYPE or B."""
    return _SPAN_TAG.fullmatch(tag) is not None


@lru_cache(maxsize=4096)
def parse(tag: str) -> Mark:
    """Any other tag counts as outside."""
    match = _SPAN_TAG.fullmatch(tag)
    if not (match and match[1]):
        return OUTSIDE
    return Mark(match[1].translate(_SAME_LETTERS), match[2] or "")


def positions(tags: Iterable[str]) -> list[Mark]:
    """Tags of any scheme as BIOES. As in the CoNLL scorer, a stray I or E opens a span."""
    marks = list(map(parse, tags))
    joins = [_continues(before, after) for before, after in pairwise([OUTSIDE, *marks, OUTSIDE])]
    return [
        mark if mark.type is None else Mark("SBEI"[2 * joins[i] + joins[i + 1]], mark.type)
        for i, mark in enumerate(marks)
    ]


def spans(tags: Iterable[str]) -> list[tuple[int, int, str]]:
    """The first token of each span, the one after its last, and its type."""
    found, start = [], 0
    for index, (letter, type_) in enumerate(positions(tags)):
        if letter in "BS":
            start = index
        if letter in "ES":
            found.append((start, index + 1, type_ or ""))
    return found


def written(scheme: Scheme, before: Mark, position: Mark) -> Mark:
    """A position as a scheme writes it, given that of the token before."""
    if scheme == "BIOES" or position == OUTSIDE:
        return position
    is_marked = position.letter in "BS" and (scheme == "BIO" or before.type == position.type)
    return Mark("B" if is_marked else "I", position.type)


def may_follow(scheme: Scheme, before: Mark, after: Mark) -> bool:
    """Whether a scheme allows two tags side by side. `OUTSIDE` stands for either end of a text."""
    if scheme == "BIOES":
        return _continues(before, after) or (before.letter in "OES" and after.letter in "OBS")
    needs_own_type = {"BIO": "I", "IOB1": "B"}.get(scheme)
    return after.letter != needs_own_type or before.type == after.type


def recognise(sentences: Sequence[Sequence[str]]) -> Scheme:
    """The scheme of some tagged sentences, by how most of their spans begin."""
    tags = set().union(*sentences)
    letters = {parse(tag).letter for tag in tags}
    is_typed = any(parse(tag).type for tag in tags)
    if not (all(map(is_span_tag, tags)) and (is_typed or "B" in letters or tags == {"I", "O"})):
        return "plain"
    if letters & {"E", "S"}:
        return "BIOES"
    openings = Counter(
        after.letter
        for sentence in sentences
        for before, after in pairwise([OUTSIDE, *map(parse, sentence)])
        if before.type != after.type
    )
    return "IOB1" if openings["I"] > openings["B"] else "BIO"


def _continues(before: Mark, after: Mark) -> bool:
    return before.letter in "BI" and after.letter in "IE" and before.type == after.type
