"""Letting each step of one sequence look at the steps of another."""

from typing import Any, NamedTuple

import keras
from keras import ops

from zoo.cells.contract import normalize
from zoo.layers.tensors import masked_softmax, real_steps, times, without_padding
from zoo.types import AttentionKind, Tensor, one_of

_KEY_SIZE = 64


class Memory(NamedTuple):
    """keys: [batch, time, key size]. values: [batch, time, units]. mask: [batch, time]."""

    keys: Tensor
    values: Tensor
    mask: Tensor


@keras.saving.register_keras_serializable("zoo")
class Attention(keras.layers.Layer):
    """Adds to each query h what it finds among the source's steps m: h + tanh(Wh + V·Σ aᵢmᵢ).

    It takes [batch, steps, units] queries and a [batch, time, features] source, and gives outputs
    like the queries, with the [batch, steps, time] weights a. These are zero at padded steps.

    Args:
        kind: how a step is scored, from q = norm(Qh) and k = norm(Km). dot: q·k / √size (Luong et
            al. 2015). additive: v·tanh(q + k) (Bahdanau et al. 2015). none: every real step alike.
            Without the layer norms, a high learning rate soon fixes attention on one step.
    """

    def __init__(self, kind: AttentionKind = "dot", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind = one_of("attention", kind, AttentionKind)

    def build(self, queries_shape: Any, source_shape: Any) -> None:
        units, features = queries_shape[-1], source_shape[-1]
        self.kernel = self.add_weight((units, units), name="kernel")
        self.value_kernel = self.add_weight((features, units), name="value_kernel")
        if self.kind != "none":
            self.query_kernel = self.add_weight((units, _KEY_SIZE), name="query_kernel")
            self.key_kernel = self.add_weight((features, _KEY_SIZE), name="key_kernel")
            self.gains = self.add_weight((2, _KEY_SIZE), "ones", name="gains")
        if self.kind == "additive":
            self.score_kernel = self.add_weight((_KEY_SIZE, 1), name="score_kernel")

    def remember(self, source: Tensor, mask: Tensor) -> Memory:
        """All the work that needs no query, so that a decoder does it once."""
        source = without_padding(source, mask)
        keys = source[..., :1] if self.kind == "none" else self._normed(source, self.key_kernel, 1)
        return Memory(keys, times(self.value_kernel, source), mask)

    def attend(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """`call`, from a memory. Several rows of queries in turn may share each of its rows."""
        grouped = ops.reshape(queries, (ops.shape(memory.mask)[0], -1, queries.shape[-1]))
        weights = masked_softmax(self._scores(grouped, memory.keys), memory.mask[:, None])
        found = ops.matmul(ops.cast(weights, queries.dtype), memory.values)
        gain = ops.tanh(times(self.kernel, grouped) + found)
        return queries + ops.reshape(gain, ops.shape(queries)), weights

    def _normed(self, values: Tensor, kernel: Tensor, gain: int) -> Tensor:
        return normalize(times(kernel, values), ops.cast(self.gains, values.dtype)[gain])

    def _scores(self, queries: Tensor, keys: Tensor) -> Tensor:
        if self.kind == "none":
            return ops.zeros_like(queries[..., :1] + keys[:, None, :, 0])
        queries = self._normed(queries, self.query_kernel, 0)
        if self.kind == "dot":
            return ops.matmul(queries, ops.transpose(keys, (0, 2, 1))) * _KEY_SIZE**-0.5
        return times(self.score_kernel, ops.tanh(queries[:, :, None] + keys[:, None]))[..., 0]

    def call(
        self, queries: Tensor, source: Tensor, source_mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """source_mask: [batch, time], true at real steps."""
        return self.attend(queries, self.remember(source, real_steps(source, source_mask)))

    def compute_output_shape(self, queries_shape: Any, source_shape: Any) -> Any:
        return queries_shape, (*queries_shape[:2], source_shape[1])

    def compute_mask(self, queries: Tensor, mask: Tensor | None) -> Any:
        return mask, None

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "kind": self.kind}
