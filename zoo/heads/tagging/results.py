"""What a tagger answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """`text` is `given[start:end]`, where ready tokens count as given with a space between each.

    The confidence is the lowest of its tokens'.
    """

    type: str
    text: str
    start: int
    end: int
    confidence: float


@dataclass(frozen=True)
class TaggedText:
    """A text's tokens, the tag of each with its probability, and the spans that they mark."""

    tokens: list[str]
    tags: list[str]
    confidences: list[float]
    spans: list[Span]

    def __str__(self) -> str:
        return " ".join(map("{}/{}".format, self.tokens, self.tags))

    def cells(self) -> list[object]:
        """See `Predictor.answer_columns`."""
        spans = "; ".join(f"{span.type}: {span.text}" for span in self.spans)
        return [str(self), " ".join(self.tags), spans]


@dataclass(frozen=True)
class RestoredText(TaggedText):
    """Also the text with the capitals and punctuation that its tags describe."""

    text: str

    def __str__(self) -> str:
        return self.text
