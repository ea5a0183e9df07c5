"""A linear-chain conditional random field (Lafferty et al. 2001)."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import keras
import numpy as np
from keras import ops

from zoo.data.schemes import OUTSIDE, may_follow, parse
from zoo.layers import chain
from zoo.layers.tensors import real_steps, without_padding
from zoo.types import Scheme, Shape, Tensor, one_of

_NEWEST: "WeakValueDictionary[str, CRF]" = WeakValueDictionary()
"""By name. Keras shares no object between a saved model and its loss, but builds the loss last."""


@keras.saving.register_keras_serializable("zoo")
class CRF(keras.layers.Layer):
    """Turns [batch, time, tags] scores into a distribution over whole sequences of tags.

    A sequence scores the sum of its tags' scores and of its learned `transitions`. Padding may
    stand anywhere in a row and hold anything. The arithmetic is always in float32.

    Args:
        tags: their number, or their names.
        scheme: IOB1, BIO or BIOES rules out the orders of the names that it forbids; plain none.
            Names such as B-PER make it BIO by default, or BIOES if there are ends and singles.
        allowed: in place of a scheme, [tags + 1, tags + 1] booleans: whether the column's tag may
            follow the row's. As in `transitions`, the last row is the start and the last column
            the end.
    """

    def __init__(
        self,
        tags: int | Sequence[str],
        scheme: Scheme | None = None,
        allowed: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.tags = tags if isinstance(tags, int) else list(tags)
        self.count = tags if isinstance(tags, int) else len(tags)
        if allowed is not None and scheme is not None:
            raise ValueError("give either scheme or allowed, not both")
        self.allowed = np.array(_by_scheme(tags, scheme) if allowed is None else allowed, bool)
        if self.allowed.shape != (self.count + 1, self.count + 1):
            raise ValueError(f"allowed must have {self.count + 1} rows and as many columns")
        self.supports_masking = True
        self.transitions = self.add_weight(self.allowed.shape, "zeros", name="transitions")
        _NEWEST[self.name] = self

    def build(self, scores_shape: Shape) -> None:
        if len(scores_shape) != 3 or scores_shape[-1] != self.count:
            raise ValueError(
                f"scores must be [batch, time, {self.count}], not {scores_shape}; "
                f"put a Dense({self.count}) before the CRF"
            )

    def call(self, scores: Tensor, mask: Tensor | None = None) -> Tensor:
        """[batch, time, tags] for `CRFLoss` and `CRFMarginals`. Its argmax is the best path."""
        path = self.best_path(ops.stop_gradient(scores), mask)
        # A loss and a metric see one tensor, so it holds the scores in its magnitudes, the path in
        # its signs, and the mask in its zeros. Lowering all of a step's scores changes nothing.
        mask = real_steps(scores, mask)
        scores = without_padding(scores, mask)
        shortfalls = 1 + ops.stop_gradient(ops.max(scores, axis=-1, keepdims=True)) - scores
        return without_padding(shortfalls * (2 * ops.one_hot(path, self.count) - 1), mask)

    def log_likelihood(self, scores: Tensor, tags: Tensor, mask: Tensor | None = None) -> Tensor:
        """[batch]: the log-probability of [batch, time] tags; -inf if their order is forbidden."""
        scores, mask = ops.cast(scores, "float32"), real_steps(scores, mask)
        tags = ops.where(mask, ops.cast(tags, "int32"), self.count)
        emitted = without_padding(scores, mask) * ops.one_hot(tags, self.count)
        # With the padding moved to the end of its row, neighbours are next to each other.
        steps = ops.shape(tags)[1]
        order = ops.argsort(ops.arange(steps) + ops.where(mask, 0, steps), axis=1)
        path = ops.take_along_axis(tags, order, axis=1)
        path = ops.pad(path, [[0, 0], [1, 1]], constant_values=self.count)
        pairs = path[:, :-1] * (self.count + 1) + path[:, 1:]
        moves = ops.take(ops.ravel(self._constrained(float("-inf"))), pairs, axis=0)
        score = ops.sum(emitted, axis=(1, 2)) + ops.sum(moves, axis=1)
        return score - self.log_partition(scores, mask)

    def log_partition(self, scores: Tensor, mask: Tensor | None = None) -> Tensor:
        """[batch]: the logarithm of the sum of exp(score) over all allowed sequences."""
        return chain.log_partition(*self._chain(scores, mask))

    def best_path(self, scores: Tensor, mask: Tensor | None = None) -> Tensor:
        """[batch, time]: the likeliest sequence of tags, with zeros at padding."""
        scores, real, transitions = self._chain(scores, mask)
        return ops.transpose(chain.best_path(scores, real, ops.stop_gradient(transitions)))

    def marginals(self, scores: Tensor, mask: Tensor | None = None) -> Tensor:
        """[batch, time, tags]: each tag's probability at each step, with zeros at padding."""
        return ops.transpose(chain.marginals(*self._chain(scores, mask)), (1, 0, 2))

    def _chain(self, scores: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        return (
            ops.transpose(ops.cast(scores, "float32"), (1, 0, 2)),
            ops.transpose(real_steps(scores, mask))[..., None],
            self._constrained(chain.NEVER),
        )

    def _constrained(self, forbidden: float) -> Tensor:
        # From the start straight to the end is the path of an empty row, and is free.
        learned, others = self.allowed.copy(), np.full(self.allowed.shape, forbidden, np.float32)
        learned[-1, -1], others[-1, -1] = False, 0
        return ops.where(learned, ops.convert_to_tensor(self.transitions), others)

    def compute_output_shape(self, scores_shape: Shape) -> Shape:
        return scores_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "tags": self.tags, "allowed": self.allowed.tolist()}


@keras.saving.register_keras_serializable("zoo")
class CRFLoss(keras.losses.Loss):
    """The negative log-likelihood, for each real step, of [batch, time] tags under a `CRF`."""

    def __init__(self, crf: CRF, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.crf = crf

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        """[batch, time]: a row's loss in equal shares, of which Keras takes the masked mean."""
        scores, mask = _scores_and_mask(y_pred)
        tags = y_true[..., 0] if len(y_true.shape) == 3 else y_true
        losses = -self.crf.log_likelihood(scores, tags, mask)[:, None]
        lengths = ops.sum(ops.cast(mask, "float32"), axis=1, keepdims=True)
        return ops.where(mask, losses / ops.maximum(lengths, 1), 0.0)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "crf": self.crf.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "CRFLoss":
        return cls(**{**config, "crf": _NEWEST[config["crf"]]})


@keras.saving.register_keras_serializable("zoo")
class CRFMarginals(keras.layers.Layer):
    """A `CRF`'s output to the [batch, time, tags] probabilities of each tag at each step."""

    def __init__(self, crf: CRF, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.crf, self.supports_masking = crf, True

    def call(self, outputs: Tensor) -> Tensor:
        return self.crf.marginals(*_scores_and_mask(outputs))

    def compute_output_shape(self, outputs_shape: Shape) -> Shape:
        return outputs_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "crf": keras.saving.serialize_keras_object(self.crf)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "CRFMarginals":
        return cls(**{**config, "crf": keras.saving.deserialize_keras_object(config["crf"])})


def _scores_and_mask(outputs: Tensor) -> tuple[Tensor, Tensor]:
    return -ops.abs(outputs), ops.not_equal(outputs[..., 0], 0)


def _by_scheme(tags: int | Sequence[str], scheme: Scheme | None) -> Any:
    if isinstance(tags, int):
        if scheme not in (None, "plain"):
            raise ValueError(f"the {scheme} scheme needs the names of the tags, not their number")
        return np.ones((tags + 1, tags + 1))
    marks = [*map(parse, tags), OUTSIDE]
    letters = {mark.letter for mark in marks if mark.type}
    if scheme is None:
        scheme = "BIOES" if letters & {"E", "S"} else "BIO" if "B" in letters else "plain"
    one_of("scheme", scheme, Scheme)
    return [[may_follow(scheme, before, after) for after in marks] for before in marks]
