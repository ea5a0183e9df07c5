"""Inference on a linear chain: its partition function, marginals and best path.

Every function takes time-major float32 `scores`, [time, batch, tags], `real`, [time, batch, 1]
booleans, and `transitions`, [tags + 1, tags + 1], from the row's tag to the column's. The extra tag
is the edge of the text: each path leaves from it, and returns to it in one more step.
"""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from zoo.layers.engine import primitives
from zoo.types import Tensor, Tree

NEVER = -1e30
"""The logarithm of zero, but finite, so that differences of it are not NaN."""

_SMALLEST_SUM = 1e-30
"""Below this, the terms that float32 rounds to zero could matter."""


class _Sweep(NamedTuple):
    """For each step, the last one included, logarithms that are relative to the best `before`."""

    before: Tensor
    """[time + 1, batch, tags + 1]: of the paths that have reached each tag."""
    arriving: Tensor
    """The same after the transition, without this step's scores."""
    gains: Tensor
    """[time + 1, batch, 1]: by how much this step raised the best."""
    real: Tensor


def log_partition(scores: Tensor, real: Tensor, transitions: Tensor) -> Tensor:
    """[batch]: the logarithm of the sum over all paths."""

    def forward(inputs: Tree, real: Tensor) -> tuple[Tensor, Tree]:
        scores, transitions = inputs
        sweep = _sweep(scores, real, _Sums(transitions).forwards)
        total = ops.sum(ops.where(sweep.real, sweep.gains, 0.0), axis=(0, 2))
        return total, (sweep, transitions)

    def backward(saved: Tree, cotangent: Tensor) -> Tree:
        sweep, transitions = saved
        return _expectations(sweep, transitions, cotangent[:, None])

    if not hasattr(primitives, "with_gradient"):
        return forward((scores, transitions), real)[0]
    return primitives.with_gradient(forward, backward, (scores, transitions), real)


def marginals(scores: Tensor, real: Tensor, transitions: Tensor) -> Tensor:
    """[time, batch, tags]: the probability of each tag at each step, and zeros at padding."""
    shares, _ = _expectations(_sweep(scores, real, _Sums(transitions).forwards), transitions)
    # Rounding errors add up along a long text.
    return shares / ops.maximum(ops.sum(shares, axis=-1, keepdims=True), _SMALLEST_SUM)


def best_path(scores: Tensor, real: Tensor, transitions: Tensor) -> Tensor:
    """[time, batch] tags by Viterbi's algorithm, and zeros at padding."""
    sweep = _sweep(scores, real, lambda before: ops.max(_all_pairs(before, transitions), axis=0))
    into = ops.transpose(transitions)

    def step_back(tag: Tensor, now: Tree) -> tuple[Tensor, Tensor]:
        before, real = now
        best = ops.cast(ops.argmax(before + ops.take(into, tag, axis=0), axis=-1), "int32")
        return ops.where(real[:, 0], best, tag), tag

    edge = ops.full(ops.shape(real)[1:2], scores.shape[-1], "int32")
    _, path = primitives.scan(step_back, edge, (sweep.before, sweep.real), True)
    return ops.where(real[..., 0], path[:-1], 0)


class _Sums:
    """Sums over one transition.

    A matrix product of exponentials does them many times faster than a logsumexp over all pairs of
    tags. A step at which it would underflow takes the slow way, so that any scores are exact.
    """

    def __init__(self, transitions: Tensor) -> None:
        self._shift = ops.max(transitions)
        self._transitions = transitions
        self._factors = ops.exp(transitions - self._shift)
        self._allowed = ops.cast(transitions > NEVER / 2, "float32")

    def forwards(self, before: Tensor) -> Tensor:
        """`_Sweep.before` to `_Sweep.arriving`, for one step."""
        sums = ops.matmul(ops.exp(before), self._factors)
        is_reached = ops.matmul(ops.cast(before > NEVER / 2, "float32"), self._allowed) > 0
        logs = ops.log(ops.maximum(sums, _SMALLEST_SUM / 2)) + self._shift
        return ops.cond(
            ops.min(ops.where(is_reached, sums, 1.0)) < _SMALLEST_SUM,
            lambda: ops.logsumexp(_all_pairs(before, self._transitions), axis=0),
            lambda: ops.where(is_reached, logs, NEVER),
        )

    def backwards(self, before: Tensor, arriving: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """Hands each tag's [batch, tags + 1] share back to the tags that led to it.

        Returns their shares, and the amount that passed through each transition.
        """
        arriving = ops.where(arriving > NEVER / 2, arriving, self._shift)
        inverse_sums = ops.exp(self._shift - arriving)

        def by_product() -> tuple[Tensor, Tensor]:
            sources, targets = ops.exp(before), shares * inverse_sums
            return (
                sources * ops.matmul(targets, ops.transpose(self._factors)),
                self._factors * ops.matmul(ops.transpose(sources), targets),
            )

        def by_pairs() -> tuple[Tensor, Tensor]:
            flows = shares * ops.exp(_all_pairs(before, self._transitions) - arriving)
            return ops.transpose(ops.sum(flows, axis=2)), ops.sum(flows, axis=1)

        return ops.cond(ops.max(inverse_sums) > 1 / _SMALLEST_SUM, by_pairs, by_product)


def _all_pairs(before: Tensor, transitions: Tensor) -> Tensor:
    """[from, batch, to]. Reducing the first axis is the fastest."""
    return ops.transpose(before)[:, :, None] + transitions[:, None]


def _edge(scores: Tensor) -> Tensor:
    """[batch, tags + 1]: the logarithms of being at the edge for certain."""
    return ops.pad(ops.zeros_like(scores[0]) + NEVER, [[0, 0], [0, 1]])


def _sweep(scores: Tensor, real: Tensor, transition: Callable[[Tensor], Tensor]) -> _Sweep:
    edge = _edge(scores)
    scores = ops.pad(ops.where(real, scores, 0.0), [[0, 0], [0, 0], [0, 1]], constant_values=NEVER)
    scores = ops.concatenate([scores, edge[None]])
    real = ops.concatenate([real, ops.ones_like(real[:1])])

    def step(before: Tensor, now: Tree) -> tuple[Tensor, Tree]:
        score, real = now
        arriving = transition(before)
        after = ops.maximum(arriving + score, NEVER)
        gain = ops.max(after, axis=-1, keepdims=True)
        return ops.where(real, after - gain, before), (before, arriving, gain)

    _, (before, arriving, gains) = primitives.scan(step, edge, (scores, real), False)
    return _Sweep(before, arriving, gains, real)


def _expectations(
    sweep: _Sweep, transitions: Tensor, weights: Tensor = 1.0
) -> tuple[Tensor, Tensor]:
    """How often paths use each tag at each step, and each transition: `log_partition`'s gradient.

    Each row counts with its entry in `weights`, [batch, 1].
    """
    backwards = _Sums(transitions).backwards

    def step_back(carry: Tree, now: Tree) -> tuple[Tree, Tensor]:
        (shares, uses), (before, arriving, real) = carry, now
        own = ops.where(real, shares, 0.0)
        earlier, flows = backwards(before, arriving, own)
        return (ops.where(real, earlier, shares), uses + flows), own

    last = (weights * ops.exp(sweep.before[0]), ops.zeros_like(transitions))
    steps = (sweep.before, sweep.arriving, sweep.real)
    (_, uses), shares = primitives.scan(step_back, last, steps, True)
    return shares[:-1, :, :-1], uses
