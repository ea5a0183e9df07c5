"""What a tagger reads of each word. `text.graph_words` does the same in TensorFlow ops."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from zoo.data.batching import Indices
from zoo.text.cache import BoundedCache
from zoo.text.characters import Ranges, character_class, require_ordered
from zoo.text.splitting import Splitting
from zoo.text.vocabulary import PAD, SPECIAL_COUNT, UNKNOWN
from zoo.types import Ids

WORD, PRETRAINED, CASE, FIRST_CHARACTER = range(4)
"""The columns of a word's features."""

HALF_SPELLING = 7
"""Of a longer word, this many characters are read from each end."""

FEATURES = FIRST_CHARACTER + 2 * HALF_SPELLING
CASES = 8


@dataclass(frozen=True)
class LexiconConfig:
    """How text is split into words, and the tables that describe one beyond its own id."""

    splitting: Splitting
    alphabet: str
    """The characters with an id, from `SPECIAL_COUNT` on."""
    pretrained: list[str]
    """The words with a pretrained vector, numbered likewise."""
    capitals: Ranges
    small_letters: Ranges

    def __post_init__(self) -> None:
        require_ordered(self.capitals, self.small_letters)

    def case_patterns(self) -> list[str]:
        """The bits of a case id, lowest first: each is set if its pattern matches the whole word.

        None does for a word in lower case.
        """
        capital, small = character_class(self.capitals), character_class(self.small_letters)
        return [f"(?s){capital}.*", f"(?s).+{capital}.*", f"[^{small[1:]}*"]


class Words(NamedTuple):
    """Sentences as places in a table of their distinct words, each of which is read only once."""

    features: Ids
    """[distinct + 1, FEATURES]. Row 0 is padding."""
    places: Ids
    """[tokens]: all the sentences, end to end."""
    lengths: Indices


class Lexicon:
    """Call it with tokenised sentences to get their `Words`."""

    def __init__(
        self, config: LexiconConfig, ids: dict[str, int], normalize: Callable[[str], str]
    ) -> None:
        self._ids, self._normalize = ids, normalize
        self.pretrained_ids, self.character_ids = (
            {key: id_ for id_, key in enumerate(keys, SPECIAL_COUNT)}
            for keys in (config.pretrained, config.alphabet)
        )
        self._cases = [re.compile(pattern).fullmatch for pattern in config.case_patterns()]
        self._cached_features = BoundedCache(self._features).__getitem__

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Words:
        distinct = dict.fromkeys(chain.from_iterable(sentences))
        places = {word: place for place, word in enumerate(distinct, 1)}
        rows = b"".join([bytes(4 * FEATURES), *map(self._cached_features, places)])
        return Words(
            np.frombuffer(rows, np.int32).reshape(-1, FEATURES),
            np.fromiter(map(places.__getitem__, chain.from_iterable(sentences)), np.int32),
            np.fromiter(map(len, sentences), np.intp),
        )

    def _features(self, word: str) -> bytes:
        key = self._normalize(word)
        read = key[:HALF_SPELLING] + key[HALF_SPELLING:][-HALF_SPELLING:]
        row = [
            self._ids.get(key, UNKNOWN),
            self.pretrained_ids.get(key, UNKNOWN),
            sum(2**bit for bit, matches in enumerate(self._cases) if matches(word)),
            *(self.character_ids.get(char, UNKNOWN) for char in read),
        ]
        return np.array(row + [PAD] * (FEATURES - len(row)), np.int32).tobytes()
