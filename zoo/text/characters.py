"""The Unicode facts that a tokenizer uses, copied into tables that are stored with the model.

Python versions, TensorFlow and locales disagree about case, composition and what a letter is. The
tables are taken from `unicodedata` once, at training; from then on only they are consulted.
"""

import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby, pairwise

Ranges = list[tuple[int, int]]

_ASSIGNED_PLANES = (range(0xD800), range(0xE000, 0x34000), range(0xE0000, 0xE1000))
_HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
_MOST_PARTS = 8
_JOINERS = "\u200c\u200d"
_INVISIBLE = "\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_SAME_WHEN_FOLDED = str.maketrans("ς‘’“”", "σ''\"\"")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@dataclass(frozen=True)
class Characters:
    """Tables for normalising text, and character classes as inclusive ranges of code points."""

    expansions: dict[str, str]
    """Each character's canonical decomposition, case-folded if the model ignores case."""
    combining: dict[str, int]
    """The combining class of each character for which it is not zero."""
    compositions: dict[str, str]
    """The character that two adjacent ones merge into. Hangul's rule never changes: see `pairs`."""
    letters: Ranges
    marks: Ranges
    spaces: Ranges

    def __post_init__(self) -> None:
        require_ordered(self.letters, self.marks, self.spaces)
        if not all(0 < len(parts) <= _MOST_PARTS for parts in self.expansions.values()):
            raise ValueError("a character has no parts, or too many")

    def pairs(self) -> dict[str, str]:
        """`compositions` together with Hangul's."""
        pairs = dict(self.compositions)
        for index, code in enumerate(_HANGUL_SYLLABLES):
            lead, vowel, tail = index // 588, index % 588 // 28, index % 28
            parts = (code - tail, 0x11A7 + tail) if tail else (0x1100 + lead, 0x1161 + vowel)
            pairs["".join(map(chr, parts))] = chr(code)
        return pairs


@cache
def from_unicodedata(fold_case: bool, split_unspaced: bool) -> Characters:
    """The tables of this Python's Unicode version.

    With `split_unspaced`, the letters of scripts that put no spaces between words are left out of
    `letters`, so that each is a token of its own.
    """
    category = _categories()
    chars = [char for char, name in category.items() if name not in ("Cn", "Co")]
    expansions, compositions = {}, {}
    for char in chars:
        if ord(char) in _HANGUL_SYLLABLES or _is_plain(char):
            continue
        if (expanded := _expand(char, fold_case)) != char:
            expansions[char] = expanded
        parts = unicodedata.decomposition(char).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.is_normalized("NFC", char):
            compositions["".join(chr(int(part, 16)) for part in parts)] = char
    marks = [char for char in chars if category[char][0] == "M" or char in _JOINERS]
    letters = [
        char
        for char in chars
        if category[char][0] in "LN"
        and not (split_unspaced and unicodedata.name(char, "").startswith(_UNSPACED_SCRIPTS))
    ]
    spaces = [char for char in chars if category[char] in ("Zs", "Zl", "Zp", "Cc")]
    return Characters(
        expansions=expansions,
        combining={char: order for char in marks if (order := unicodedata.combining(char))},
        compositions=compositions,
        letters=ranges_of(letters),
        marks=ranges_of(marks),
        spaces=ranges_of([*spaces, *_INVISIBLE]),
    )


@cache
def letters_by_case() -> tuple[Ranges, Ranges]:
    """The capitals and the small letters of this Python's Unicode version."""
    category = _categories()
    capitals = (char for char, name in category.items() if name in ("Lu", "Lt"))
    return ranges_of(capitals), ranges_of(char for char, name in category.items() if name == "Ll")


def _is_plain(char: str) -> bool:
    """Nine characters in ten have neither parts nor another case."""
    is_folded = char.lower() == char and ord(char) not in _SAME_WHEN_FOLDED
    return is_folded and not unicodedata.decomposition(char)


def _categories() -> dict[str, str]:
    return {char: unicodedata.category(char) for char in map(chr, chain(*_ASSIGNED_PLANES))}


def _expand(char: str, fold_case: bool) -> str:
    if not fold_case:
        return unicodedata.normalize("NFD", char)
    is_wide = unicodedata.decomposition(char).startswith("<wide>")
    lowered = (
        unicodedata.normalize("NFKD" if is_wide else "NFD", char)
        .lower()
        .translate(_SAME_WHEN_FOLDED)
    )
    return unicodedata.normalize("NFD", lowered)


def ranges_of(chars: Iterable[str]) -> Ranges:
    """Characters as the fewest ranges."""
    runs = groupby(enumerate(sorted(set(map(ord, chars)))), lambda item: item[1] - item[0])
    return [(codes[0][1], codes[-1][1]) for codes in (list(run) for _, run in runs)]


def require_ordered(*tables: Ranges) -> None:
    """Refuses what `ranges_of` cannot have made: ranges that overlap are slow to compile."""
    for ranges in tables:
        bounds = [bound for low, high in ranges for bound in (low, high + 1)]
        if not bounds or not all(a < b for a, b in pairwise([-1, *bounds, sys.maxunicode + 2])):
            raise ValueError("a class of characters is empty or out of order")


def character_class(ranges: Ranges) -> str:
    """A class that means the same to Python's `re` and to TensorFlow's RE2."""

    def literal(code: int) -> str:
        return f"\\x{code:02x}" if code < 0x80 else chr(code)

    return f"[{''.join(f'{literal(low)}-{literal(high)}' for low, high in ranges)}]"
