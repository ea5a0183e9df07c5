"""Keras layers on the shared cells. Importing this package registers every serialisable class."""

from zoo.cells.registry import BUILT_IN
from zoo.layers.bidirectional import Bidirectional
from zoo.layers.embedding import Embedding
from zoo.layers.pooling import Pooling
from zoo.layers.readout import Readout
from zoo.layers.recurrent import Recurrent
from zoo.layers.stacked import Stacked

__all__ = ["Bidirectional", "Embedding", "Pooling", "Readout", "Recurrent", "Stacked"]

for _entry in BUILT_IN.values():
    _entry.load()
