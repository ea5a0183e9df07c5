"""Keras layers on the shared cells. Importing this package registers every serialisable class."""

from zoo.cells.registry import BUILT_IN
from zoo.layers.attention import Attention
from zoo.layers.bidirectional import Bidirectional
from zoo.layers.characters import CharacterCNN
from zoo.layers.crf import CRF, CRFLoss, CRFMarginals
from zoo.layers.embedding import Embedding
from zoo.layers.encoder_decoder import EncoderDecoder
from zoo.layers.pooling import Pooling
from zoo.layers.readout import Readout
from zoo.layers.recurrent import Recurrent
from zoo.layers.stacked import Stacked
from zoo.layers.words import WordFeatures

__all__ = [
    "CRF",
    "Attention",
    "Bidirectional",
    "CRFLoss",
    "CRFMarginals",
    "CharacterCNN",
    "Embedding",
    "EncoderDecoder",
    "Pooling",
    "Readout",
    "Recurrent",
    "Stacked",
    "WordFeatures",
]

for _entry in BUILT_IN.values():
    _entry.load()
