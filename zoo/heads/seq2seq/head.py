"""The task's own settings, as config.json stores them. Imports no framework."""

from dataclasses import dataclass

from zoo.options import DecodingOptions
from zoo.types import AttentionKind, BleuTokens


@dataclass(frozen=True)
class Head:
    """The decoder's shape, how outputs are cut up for scoring, and the defaults for decoding."""

    attention: AttentionKind
    decoder_layers: int
    decoder_units: int
    bleu_tokens: BleuTokens
    decoding: DecodingOptions
