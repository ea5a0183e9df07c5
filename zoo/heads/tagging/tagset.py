"""The user's tags, and the finer states that the network tells apart. Imports no framework.

A network finds spans better when it says where each begins and ends, which IOB1 and BIO leave
unsaid. So a state is a tag together with its position in the span, and a tag's probability is the
sum over its states.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from zoo.data.labels import UNSEEN
from zoo.data.schemes import OUTSIDE, Mark, is_span_tag, may_follow, parse, positions, written
from zoo.types import Ids, Scheme

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True)
class TagSet:
    """`tags` are spelled as in the training data."""

    scheme: Scheme
    tags: list[str]

    @classmethod
    def learn(cls, sentences: Sentences, scheme: Scheme) -> "TagSet":
        """The tags of some sentences, once any that break the scheme are mended."""
        seen = [tag for tag, _ in Counter(chain.from_iterable(sentences)).most_common()]
        tags = set().union(*map(cls(scheme, seen).in_scheme, sentences))
        if scheme == "BIOES" and not any(parse(tag).letter in "OS" for tag in tags):
            # Without these, a text of one token would have no legal tag.
            tags |= {str(Mark("S", parse(tag).type)) for tag in tags}
        return cls(scheme, sorted(tags))

    def in_scheme(self, tags: Sequence[str]) -> Sequence[str]:
        """A sentence's tags, which may follow another scheme, as this one writes their spans."""
        if self.scheme == "plain":
            return tags
        marks = (written(self.scheme, *pair) for pair in pairwise([OUTSIDE, *positions(tags)]))
        return [
            self._spellings.get(mark, str(mark)) if is_span_tag(tag) else tag
            for tag, mark in zip(tags, marks, strict=True)
        ]

    def tag_ids(self, sentences: Sentences) -> Ids:
        """[tokens]: each tag's place among `tags`, or `UNSEEN`."""
        ids = {tag: id_ for id_, tag in enumerate(self.tags)}
        tags = chain.from_iterable(map(self.in_scheme, sentences))
        return np.fromiter((ids.get(tag, UNSEEN) for tag in tags), np.int32)

    def state_ids(self, sentences: Sentences) -> Ids:
        """[tokens]: each token's place among `states`, for the sentences that `learn` was given."""
        tags = self.tag_ids(sentences)
        if self.scheme == "plain":
            return tags
        ids = {state: id_ for id_, state in enumerate(self.states)}
        states = zip(tags.tolist(), chain.from_iterable(map(positions, sentences)), strict=True)
        return np.fromiter(map(ids.__getitem__, states), np.int32)

    @cached_property
    def states(self) -> list[tuple[int, Mark]]:
        """A tag's id and a position, in the order of the network's scores."""
        if self.scheme == "plain":
            return [(id_, OUTSIDE) for id_ in range(len(self.tags))]
        return [
            (id_, position)
            for id_, tag in enumerate(map(parse, self.tags))
            for position in _positions_of(tag, self.scheme)
        ]

    def allowed(self) -> NDArray[np.bool_]:
        """Which state may follow which, as `CRF` takes it."""
        if self.scheme == "plain":
            return np.ones((len(self.tags) + 1,) * 2, bool)
        states = [(position, parse(self.tags[id_])) for id_, position in self.states]
        states.append((OUTSIDE, OUTSIDE))

        def fits(before: Mark, position: Mark, tag: Mark) -> bool:
            is_legal = may_follow("BIOES", before, position)
            return is_legal and written(self.scheme, before, position) == tag

        return np.array([[fits(before, *state) for state in states] for before, _ in states])

    @cached_property
    def _spellings(self) -> dict[Mark, str]:
        return {parse(tag): tag for tag in reversed(self.tags) if is_span_tag(tag)}


def _positions_of(tag: Mark, scheme: Scheme) -> list[Mark]:
    """Those that a scheme writes as this tag, after some token or other."""
    candidates = [OUTSIDE] if tag == OUTSIDE else [Mark(letter, tag.type) for letter in "BIES"]
    return [p for p in candidates if tag in (written(scheme, OUTSIDE, p), written(scheme, p, p))]
