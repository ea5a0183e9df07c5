"""Raw text to the tokens that a tagger's training data would have had.

Rules cut each run of text between spaces into pieces. Pieces that the training data mostly has as
one token (Mr., e-mail, 北京) are then joined again, the longest first. `text.graph_words` does the
same in TensorFlow ops. Tokens are slices of the text as given, whatever its case or composition.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from zoo.text.cache import BoundedCache
from zoo.text.characters import Characters, character_class
from zoo.text.words import CUT, MAX_WORD_LENGTH
from zoo.types import SplitKind

MOST_PIECES = 10
"""The most that are joined into one token."""

_HANGUL_VOWELS_AND_TAILS, _SKIN_TONES = (0x1160, 0x11FF), (0x1F3FB, 0x1F3FF)
_CONTRACTIONS = ("n't", "'s", "'m", "'d", "'re", "'ve", "'ll")
_FUSED = (("can", "not"), ("gon", "na"), ("wan", "na"), ("got", "ta"))
_ADDRESSES = (
    rf"(?:https?://|www\.)[^{CUT}<>\"]*[A-Za-z0-9/]",
    r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*",
)
_INITIALS, _NUMBER = r"(?:[A-Za-z]\.){2,}", r"[0-9]+(?:[.,:/-][0-9]+)+"
_REPEATS = r"\.{2,}|[!?]{2,}|-{2,}|={2,}|\*{2,}|_{2,}"


@dataclass(frozen=True)
class Splitting:
    """The conventions of a body of tokenised text."""

    kind: SplitKind
    punctuation: bool = True
    """Whether what is not a word is a token, or is left out."""
    splits_contractions: bool = True
    """As English treebanks do: do n't, she 's, can not."""
    splits_hyphens: bool = True
    elisions: list[str] = field(default_factory=list)
    """Beginnings that are tokens of their own, such as l' in French."""
    wholes: list[str] = field(default_factory=list)
    """Normalised tokens that the rules would cut."""


def rewrites(splitting: Splitting, characters: Characters) -> list[tuple[str, str]]:
    """Patterns and replacements that put a `CUT` after each piece of a text without spaces.

    They mean the same to Python and to TensorFlow's RE2.
    """
    letter = character_class(characters.letters + characters.marks)
    attached = character_class([*characters.marks, _HANGUL_VOWELS_AND_TAILS, _SKIN_TONES])
    character = f".(?:\u200d.|{attached})*"
    if splitting.kind != "word":
        return [(f"({character})", rf"\1{CUT}")] if splitting.kind == "char" else []
    joiner = "['’_]" if splitting.splits_hyphens else "['’_-]"
    word = f"(?:{_NUMBER}|{letter}){letter}*(?:{joiner}{letter}+)*"
    if not splitting.punctuation:
        return [(f"({word})|.", rf"\1{CUT}")]
    pieces = "|".join([*_ADDRESSES, _INITIALS, f"[@#]?{word}", _REPEATS, character])
    steps = [(f"({pieces})", rf"\1{CUT}"), ("([@#])([0-9])", rf"\1{CUT}\2")]
    if splitting.splits_contractions:
        # Twice, for shouldn't've.
        steps += [(f"([^{CUT}])({_any_of(_CONTRACTIONS)}){CUT}", rf"\1{CUT}\2{CUT}")] * 2
        steps += [
            (f"(^|{CUT})({_any_of([a])})({_any_of([b])}){CUT}", rf"\1\2{CUT}\3{CUT}")
            for a, b in _FUSED
        ]
    if splitting.elisions:
        steps.append((f"(^|{CUT})({_any_of(splitting.elisions)})", rf"\1\2{CUT}"))
    return steps


def _any_of(words: Iterable[str]) -> str:
    """A pattern for ASCII words in either case, and with either apostrophe."""
    return "|".join(
        "".join("['’]" if char == "'" else f"[{re.escape(char + char.upper())}]" for char in word)
        for word in words
    )


class Splitter:
    """Call it with a text to get its tokens."""

    def __init__(
        self, splitting: Splitting, characters: Characters, normalize: Callable[[str], str]
    ) -> None:
        self._normalize, self._wholes = normalize, set(splitting.wholes)
        self._in_order = sorted(self._wholes)
        self._rewrites = [(re.compile(p), new) for p, new in rewrites(splitting, characters)]
        self._chunks = re.compile(f"[^{character_class(characters.spaces)[1:]}+").findall
        self._cached_tokens = BoundedCache(self._tokens).__getitem__

    def __call__(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._cached_tokens, self._chunks(text))))

    def pieces(self, chunk: str) -> list[str]:
        """What the rules alone make of a text without spaces."""
        for pattern, new in self._rewrites:
            chunk = pattern.sub(new, chunk)
        return list(filter(None, chunk.split(CUT)))

    def _tokens(self, chunk: str) -> list[str]:
        pieces = self.pieces(chunk)
        if len(pieces) < 2 or not self._wholes:
            return pieces
        keys, tokens, start = list(map(self._normalize, pieces)), [], 0
        while start < len(pieces):
            run, end = keys[start], start + 1
            for last in range(end, min(start + MOST_PIECES, len(pieces))):
                if not self._begins_a_whole(run := run + keys[last]):
                    break
                end = last + 1 if run in self._wholes else end
            tokens.append("".join(pieces[start:end]))
            start = end
        return tokens

    def _begins_a_whole(self, run: str) -> bool:
        place = bisect_left(self._in_order, run)
        return place < len(self._in_order) and self._in_order[place].startswith(run)


def offsets(text: str, tokens: Iterable[str]) -> list[tuple[int, int]]:
    """Where each of a text's tokens starts and ends."""
    found, end = [], 0
    for token in tokens:
        start = text.index(token, end)
        found.append((start, end := start + len(token)))
    return found


def learn_splitting(
    sentences: Sequence[Sequence[str]],
    counts: Counter[str],
    kind: SplitKind | None,
    characters: Characters,
    normalize: Callable[[str], str],
) -> Splitting:
    """The conventions that some sentences follow. `counts` are of their normalised tokens."""
    lowered: Counter[str] = Counter()
    for token, count in counts.items():
        lowered[token.lower().replace("’", "'")] += count

    def total(pattern: str) -> int:
        matches = re.compile(pattern).fullmatch
        return sum(count for token, count in lowered.items() if matches(token))

    if kind is None:
        kind = "char" if all(len(token) <= 1 for token in counts) else "word"
    if kind != "word":
        return Splitting(kind)
    endings = "|".join(_CONTRACTIONS)
    elided = (token for token in lowered if re.fullmatch("[a-z]{1,7}'", token))
    rules = Splitting(
        kind,
        splits_contractions=total(endings) >= total(f".+(?:{endings})"),
        splits_hyphens=total("-") >= 2 * total(r"[^\W\d]+(?:-[^\W\d]+)+"),
        elisions=sorted(token for token in elided if lowered[token] > 1),
    )
    pieces = Splitter(rules, characters, normalize).pieces
    short = (token for token in counts if " " not in token and len(token) <= MAX_WORD_LENGTH)
    cut = {token for token in short if 1 < len(pieces(token)) <= MOST_PIECES}
    apart = _counts_apart(sentences, cut, BoundedCache(normalize).__getitem__)
    # One sighting is enough for a word of an unspaced script, but in ASCII is mostly an accident.
    wholes = (token for token in cut if counts[token] > apart[token] + token.isascii())
    return replace(rules, wholes=sorted(wholes))


def _counts_apart(
    sentences: Sequence[Sequence[str]], wanted: set[str], normalize: Callable[[str], str]
) -> Counter[str]:
    """How often each of `wanted` is written as two or three tokens."""
    keys = list(map(normalize, chain.from_iterable(sentences)))
    runs = chain(pairwise(keys), zip(keys, keys[1:], keys[2:], strict=False))
    return Counter(filter(wanted.__contains__, map("".join, runs)))
