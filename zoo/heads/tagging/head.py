"""A tagger's own settings, as its config.json stores them."""

from dataclasses import dataclass

from zoo.heads.tagging.tagset import TagSet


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
