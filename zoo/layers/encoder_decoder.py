"""One recurrent stack that reads a source, and another that is conditioned on it."""

from typing import Any

import keras
from keras import ops

from zoo.layers.attention import Attention, Memory
from zoo.layers.stacked import Stacked
from zoo.layers.tensors import real_steps, times, without_padding
from zoo.types import AttentionKind, Tensor


@keras.saving.register_keras_serializable("zoo")
class EncoderDecoder(keras.layers.Layer):
    """A [batch, time, features] source and [batch, steps, size] inputs to the decoder's outputs.

    The source may be any features: tokens' vectors, or frames of audio. Its sentence vector, the
    encoder's final output, sets the decoder's first state, and `Attention` follows each decoder
    layer. A layer never reads its own attention, so each runs a whole target in one fast loop, yet
    those above it know what was attended to.

    Args:
        encoder, decoder: the two stacks, which may differ in every way. The decoder reads forwards.
        attention: dot or additive; with none, the sentence vector is all that the decoder sees.
    """

    def __init__(
        self, encoder: Stacked, decoder: Stacked, attention: AttentionKind = "dot", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if decoder.bidirectional:
            raise ValueError("a bidirectional decoder would see the tokens that it has to predict")
        self.encoder, self.decoder, self.attention = encoder, decoder, attention
        self.attentions = [
            Attention(attention, name=f"attention_{level}", dtype=self.dtype_policy)
            for level in range(len(decoder.cells))
        ]
        if decoder.dropout:
            self.seeds = keras.random.SeedGenerator()

    def build(self, source_shape: Any, inputs_shape: Any) -> None:
        for stack, shape in ((self.encoder, source_shape), (self.decoder, inputs_shape)):
            if not stack.built:
                stack.build(shape)
        summary = self.encoder.cells[-1].units * (1 + self.encoder.bidirectional)
        seen = summary if self.attention == "none" else self.encoder.output_width(source_shape[-1])
        self.bridge = self.add_weight((summary, self.decoder.packed_size), name="bridge")
        widths = self.decoder.widths(inputs_shape[-1])[1:]
        for attention, width in zip(self.attentions, widths, strict=True):
            attention.build((None, None, width), (None, None, seen))

    def encode(
        self, source: Tensor, mask: Tensor, training: bool = False
    ) -> tuple[list[Memory], Tensor]:
        """A memory for each decoder layer, and the decoder's first state, packed."""
        zeros = self.encoder.get_initial_state(ops.shape(source)[0])
        seen, state = self.encoder.run(source, zeros, mask, training)
        summary = ops.concatenate(self.encoder.final_outputs(state), axis=-1)
        if self.attention == "none":
            seen, mask = summary[:, None], ops.any(mask, axis=1, keepdims=True)
        if training and self.decoder.dropout:
            ones = ops.ones_like(seen[:, :1])
            seen *= keras.random.dropout(ones, self.decoder.dropout, seed=self.seeds)
        memories = [attention.remember(seen, mask) for attention in self.attentions]
        return memories, ops.cast(ops.tanh(times(self.bridge, summary)), "float32")

    def decode(
        self,
        inputs: Tensor,
        mask: Tensor,
        memories: list[Memory],
        state: Tensor,
        training: bool = False,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The outputs, the packed state after them, and the layers' mean attention weights."""
        weights = []

        def attend(level: int, outputs: Tensor) -> Tensor:
            outputs, own = self.attentions[level].attend(outputs, memories[level])
            weights.append(own)
            return outputs

        outputs, state = self.decoder.run_packed(0, inputs, state, mask, training, attend)
        return outputs, state, sum(weights) / len(weights)

    def call(
        self,
        source: Tensor,
        inputs: Tensor,
        source_mask: Tensor | None = None,
        inputs_mask: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        """The masks are [batch, time] and [batch, steps], true at real steps."""
        memories, state = self.encode(source, real_steps(source, source_mask), bool(training))
        mask = real_steps(inputs, inputs_mask)
        return without_padding(self.decode(inputs, mask, memories, state, bool(training))[0], mask)

    def compute_output_shape(self, source_shape: Any, inputs_shape: Any) -> Any:
        return (*inputs_shape[:2], self.decoder.output_width(inputs_shape[-1]))

    def compute_mask(self, source: Tensor, mask: Tensor | None) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        stacks = {"encoder": self.encoder, "decoder": self.decoder}
        own = {name: keras.saving.serialize_keras_object(stack) for name, stack in stacks.items()}
        return {**super().get_config(), **own, "attention": self.attention}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "EncoderDecoder":
        names = ("encoder", "decoder")
        return cls(**config | {n: keras.saving.deserialize_keras_object(config[n]) for n in names})
