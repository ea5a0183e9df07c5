"""The layers of an encoder/decoder on token ids."""

from dataclasses import replace
from types import ModuleType

import keras
import numpy as np
from keras import ops

from zoo.heads.encoder import Encoder
from zoo.heads.seq2seq.head import Head
from zoo.layers import EncoderDecoder, Readout
from zoo.layers.attention import Memory
from zoo.options import EncoderOptions
from zoo.text.vocabulary import END, PAD
from zoo.types import Tensor


class Network:
    """The decoder is a forward `Encoder` of the target, whose vectors also score the next token."""

    def __init__(
        self, encoder: Encoder, options: EncoderOptions, head: Head, vocab_size: int, dtype: str
    ) -> None:
        layers, units = head.decoder_layers, head.decoder_units
        forward = replace(options, bidirectional=False, layers=layers, units=units)
        self._decoder = Encoder(forward, vocab_size, dtype, "each", prefix="target_")
        self.source_embedding, self.embedding = encoder.embedding, self._decoder.embedding
        self.core = EncoderDecoder(
            encoder.stack, self._decoder.stack, head.attention, name="core", dtype=dtype
        )
        self.readout = Readout(self.embedding, True, options.dropout, name="readout", dtype=dtype)

        source, previous = (
            keras.Input((None,), dtype="int32", name=name) for name in ("source", "previous")
        )
        outputs = self.core(
            self.source_embedding(source),
            self.embedding(previous),
            source_mask=source > PAD,
            inputs_mask=previous > PAD,
        )
        self.model = keras.Model([source, previous], self.readout(outputs))
        summary = ops.concatenate(encoder.stack.final_outputs(encoder(source).state), axis=-1)
        self.vector_model = keras.Model(source, summary)

    def widen_small_tables(self) -> None:
        """Starts the vectors of a small vocabulary far apart: none of its tokens is rare."""
        for embedding in (self.source_embedding, self.embedding):
            if (wide := 1.5 / np.sqrt(embedding.vocab_size)) > embedding.table.numpy().std():
                embedding.rescale(wide)

    def encode(self, source: Tensor) -> tuple[list[Memory], Tensor]:
        """`EncoderDecoder.encode` of [batch, time] ids."""
        return self.core.encode(self.source_embedding(source), source > PAD)

    def read(
        self, previous: Tensor, memories: list[Memory], state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """[batch, steps] target ids to `Readout.queries`, the state after them, and attention."""
        vectors = self.embedding(previous)
        outputs, state, weights = self.core.decode(vectors, previous > PAD, memories, state)
        return self.readout.queries(0, outputs, training=False), state, weights

    def log_probabilities(self, source: Tensor, targets: Tensor) -> Tensor:
        """[batch, steps]: those of the targets' ids by teacher forcing, and zeros at padding."""
        queries, *_ = self.read(previous_of(targets), *self.encode(source))
        return ops.where(targets > PAD, self.readout.log_probabilities(0, queries, targets), 0)

    def parts(self) -> dict[str, keras.layers.Layer]:
        """Like `Encoder.parts`, for the layers after the encoder."""
        attentions = {layer.name: layer for layer in self.core.attentions}
        # The core holds the layers before it too, whose weights keep their first names.
        return self._decoder.parts() | attentions | {"core": self.core, "readout": self.readout}


def previous_of(targets: Tensor, arrays: ModuleType = ops) -> Tensor:
    """What the decoder reads to predict [batch, steps] ids: `END`, and then all but the last."""
    shifted = arrays.pad(targets, ((0, 0), (1, 0)), constant_values=END)[:, :-1]
    return arrays.where(targets > PAD, shifted, PAD)
