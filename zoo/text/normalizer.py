"""Case folding and composition in Python. `text.graph` does the same in TensorFlow ops."""

import re
from itertools import groupby, pairwise

from zoo.text.characters import Characters, character_class, ranges_of

MERGE_ROUNDS = 3
"""No character decomposes into more than four."""


class Normalizer:
    """Decomposes by table, sorts marks by class, then merges adjacent pairs."""

    def __init__(self, characters: Characters) -> None:
        self._combining, self._pairs = characters.combining, characters.pairs()
        self._expansions = {ord(char): parts for char, parts in characters.expansions.items()}
        self._alone = {code: self._compose(parts) for code, parts in self._expansions.items()}
        # Only a character that starts with one of these can interact with the one before it.
        joining = {*self._combining, *(pair[1] for pair in self._pairs)}
        joining |= {char for char, parts in characters.expansions.items() if parts[:1] in joining}
        self._joining = re.compile(character_class(ranges_of(joining)))

    def __call__(self, text: str) -> str:
        if text.isascii() or not self._joining.search(text):
            return text.translate(self._alone)
        return self._compose(text.translate(self._expansions))

    def _compose(self, decomposed: str) -> str:
        chars: list[str] = []
        for _, run in groupby(decomposed, self._combining.__contains__):
            chars += sorted(run, key=lambda char: self._combining.get(char, 0))
        for _ in range(MERGE_ROUNDS):
            merged = [self._pairs.get(a + b) for a, b in pairwise(chars)]
            # Of two pairs that overlap, the later one waits.
            starts = [
                None if before else pair
                for before, pair in zip([None, *merged], merged, strict=False)
            ]
            chars = [
                pair or char
                for char, pair, absorbed in zip(
                    chars, [*starts, None], [None, *starts], strict=False
                )
                if not absorbed
            ]
        return "".join(chars)
