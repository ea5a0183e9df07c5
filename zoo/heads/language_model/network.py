"""The language model's layers, and reading with explicit state."""

import keras
from keras import ops

from zoo.heads.encoder import Encoder
from zoo.layers import Embedding, Pooling, Readout
from zoo.types import Tensor

FORWARD, BACKWARD = 0, 1


class Network:
    """A tower of layers for each direction. The directions share only the tokens' vectors.

    A direction's whole state is one float32 array, [batch, state_size], that starts as zeros.
    """

    def __init__(self, encoder: Encoder, tied: bool, norm: bool, dtype: str) -> None:
        self.embedding, self._stack = encoder.embedding, encoder.stack
        self.directions = range(self._stack.towers)
        towers, dropout = self._stack.towers, self._stack.dropout
        self.output_embedding = self.embedding
        if not tied:  # the textbook output: a full layer norm, and one dense layer
            shape = self.embedding.vocab_size, self._stack.widths(self.embedding.size)[-1]
            self.output_embedding = Embedding(*shape, name="output_embedding", dtype=dtype)
        self.readout = Readout(
            self.output_embedding, norm, dropout, towers, not tied, name="readout", dtype=dtype
        )
        self.state_size = self._stack.packed_size

        ids = keras.Input((None,), dtype="int32", name="ids")
        outputs, mask, *_ = encoder(ids)
        self.model = keras.Model(ids, self.readout(outputs))
        self.vector_model = keras.Model(ids, Pooling("mean", dtype=dtype)(outputs, mask=mask))

    def read(self, direction: int, ids: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, time] ids in reading order to `Readout.queries`, and the state after them."""
        vectors, mask = self.embedding(ids), self.embedding.compute_mask(ids)
        return self.read_vectors(direction, vectors, mask, state, training=False)

    def read_vectors(
        self, direction: int, vectors: Tensor, mask: Tensor, state: Tensor, training: bool
    ) -> tuple[Tensor, Tensor]:
        """`read`, from the ids' vectors."""

        def turned(values: Tensor) -> Tensor:
            return ops.flip(values, axis=1) if direction == BACKWARD else values

        outputs, state = self._stack.run_packed(
            direction, turned(vectors), state, turned(mask), training
        )
        return self.readout.queries(direction, turned(outputs), training), state

    def parts(self) -> dict[str, keras.layers.Layer]:
        """Like `Encoder.parts`, for the layers above the encoder."""
        return {"output_embedding": self.output_embedding, "readout": self.readout}
