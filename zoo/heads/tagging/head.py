"""A tagger's own settings, as its config.json stores them."""

from dataclasses import dataclass

from zoo.errors import InputError
from zoo.heads.tagging.tagset import TagSet
from zoo.types import Join

_MOST_CHAINED_STATES = 2_000
"""A CRF's memory and time grow with the square of this. A type of span takes four."""


@dataclass(frozen=True)
class Head:
    """The tags, and the layers on either side of the encoder."""

    tagset: TagSet
    crf: bool
    filters: int
    """Of the character features."""
    vector_size: int = 0
    """The width of the pretrained vectors; 0 without any."""
    conllu_column: str | None = None
    """The one that the tags came from, and that predictions go to."""
    restores: bool = False
    """Whether the tags are those of `data.restoration`."""
    join: Join = "each"

    def __post_init__(self) -> None:
        if self.has_chain and len(self.tagset.states) > _MOST_CHAINED_STATES:
            raise InputError(
                f"{len(self.tagset.tags):,} tags are too many for a CRF or for spans; "
                "merge some, or pass --scheme plain --no-crf"
            )

    @property
    def has_chain(self) -> bool:
        """Under a softmax, a CRF whose transitions stay zero still keeps tags in a legal order."""
        return self.crf or self.tagset.scheme != "plain"
