"""From a recurrent layer's outputs to a score for every token."""

from functools import partial
from typing import Any

import keras
from keras import ops

from zoo.cells.contract import normalize
from zoo.layers.embedding import Embedding
from zoo.layers.tensors import each_step, times
from zoo.types import Tensor


@keras.saving.register_keras_serializable("zoo")
class Readout(keras.layers.Layer):
    """[batch, time, width] to float32 [batch, time, vocabulary] logits.

    Each is a product with a token's vector, plus a bias. Outputs that are not as wide as those
    vectors go through a learned projection first.

    Args:
        embedding: holds the vectors. Give the model's input embedding to tie the two.
        norm: start with a layer normalisation.
        dropout: share of features dropped, the same ones at every step.
        towers: above 1, the input is this many outputs side by side, which share only the vectors,
            and the result is a list.
        norm_bias: give the normalisation a bias too.
    """

    def __init__(
        self,
        embedding: Embedding,
        norm: bool = False,
        dropout: float = 0.0,
        towers: int = 1,
        norm_bias: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embedding, self.norm, self.dropout, self.towers = embedding, norm, dropout, towers
        self.norm_bias = norm_bias
        self.supports_masking = True
        if dropout:
            self.seeds = keras.random.SeedGenerator()

    def build(self, outputs_shape: Any) -> None:
        def each(name: str, shape: tuple[int, ...], start: str, **kwargs: Any) -> list[Any]:
            names = (f"{name}_{tower}" for tower in range(self.towers))
            return [self.add_weight(shape, start, name=own, **kwargs) for own in names]

        width, size = outputs_shape[-1] // self.towers, self.embedding.size
        if not self.embedding.built:
            self.embedding.build(outputs_shape[:2])
        self.gains = each("gain", (width,), "ones") if self.norm else []
        self.shifts = each("shift", (width,), "zeros") if self.norm and self.norm_bias else []
        self.projections = (
            each("projection", (width, size), "glorot_uniform") if width != size else []
        )
        self.biases = each("bias", (self.embedding.vocab_size,), "zeros", autocast=False)

    def queries(self, tower: int, outputs: Tensor, training: bool) -> Tensor:
        """[batch, time, size]: what the tokens' vectors are multiplied by."""
        if self.gains:
            outputs = normalize(outputs, ops.cast(self.gains[tower], self.compute_dtype))
        if self.shifts:
            outputs += ops.cast(self.shifts[tower], self.compute_dtype)
        if training and self.dropout:
            ones = ops.ones_like(outputs[:, :1])
            outputs *= keras.random.dropout(ones, self.dropout, seed=self.seeds)
        return times(self.projections[tower], outputs) if self.projections else outputs

    def logits(self, tower: int, queries: Tensor) -> Tensor:
        """[rows, size] to [rows, vocabulary]."""
        products = ops.matmul(
            queries, ops.transpose(ops.cast(self.embedding.table, self.compute_dtype))
        )
        # A bias of two axes is not fused into the product, which would slow a single row tenfold.
        return ops.cast(products, "float32") + ops.expand_dims(self.biases[tower], 0)

    def log_probabilities(self, tower: int, queries: Tensor, targets: Tensor) -> Tensor:
        """[…, size] queries and […] ids to […], under the full softmax."""
        logits = self.logits(tower, ops.reshape(queries, (-1, queries.shape[-1])))
        own = ops.take_along_axis(logits, ops.reshape(targets, (-1, 1)), axis=1)[:, 0]
        return ops.reshape(own - ops.logsumexp(logits, axis=1), ops.shape(targets))

    def call(self, outputs: Tensor, training: bool = False) -> Any:
        logits = [
            each_step(partial(self.logits, tower), self.queries(tower, own, training))
            for tower, own in enumerate(ops.split(outputs, self.towers, axis=-1))
        ]
        return logits if self.towers > 1 else logits[0]

    def compute_output_spec(self, outputs: Tensor, training: bool = False) -> Any:
        shape = (*outputs.shape[:2], self.embedding.vocab_size)
        logits = [keras.KerasTensor(shape, "float32") for _ in range(self.towers)]
        return logits if self.towers > 1 else logits[0]

    def get_config(self) -> dict[str, Any]:
        embedding = keras.saving.serialize_keras_object(self.embedding)
        own = {name: getattr(self, name) for name in ("norm", "dropout", "towers", "norm_bias")}
        return {**super().get_config(), "embedding": embedding, **own}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Readout":
        embedding = keras.saving.deserialize_keras_object(config["embedding"])
        return cls(**{**config, "embedding": embedding})
