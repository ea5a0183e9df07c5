"""How the training tokens are divided into rows."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zoo.data.batching import Indices
from zoo.types import Ids

_JOINED_SHARE, _FULL_STOPS = 0.15, tuple(".!?。！？।؟")


class Rows:
    """Mostly a sentence a row, and always with a legal order of tags.

    A sentence of over `max_length` tokens makes several. Users will send paragraphs, so each epoch
    some of the sentences that end in a full stop run on into the next.

    Args:
        states: [tokens], for all the sentences end to end.
        allowed: which state may follow which, as `CRF` takes it.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[str]],
        states: Ids,
        allowed: NDArray[np.bool_],
        max_length: int,
    ) -> None:
        lengths = [len(sentence) for sentence in sentences]
        ends = np.cumsum(lengths)
        even_cuts = [
            cut
            for end, length in zip(ends, lengths, strict=True)
            if length > max_length
            for cut in np.linspace(end - length, end, math.ceil(length / max_length) + 1)
        ]
        openings = np.append(np.flatnonzero(allowed[-1, states]), len(states))
        self._cuts = np.unique([0, *ends, *openings[np.searchsorted(openings, even_cuts)]])
        stops = ends[[sentence[-1].endswith(_FULL_STOPS) for sentence in sentences]]
        inner = self._cuts[1:-1]
        may_join = np.isin(inner, stops) & allowed[states[inner - 1], states[inner]]
        self._joinable = 1 + np.flatnonzero(may_join)
        self._joins = int(len(self._joinable) * _JOINED_SHARE)
        self.count = len(self._cuts) - 1 - self._joins

    def draw(self, random: np.random.Generator) -> tuple[Indices, Indices]:
        """The first token and the length of each of one epoch's `count` rows."""
        cuts = np.delete(self._cuts, random.choice(self._joinable, self._joins, replace=False))
        return cuts[:-1], np.diff(cuts)
