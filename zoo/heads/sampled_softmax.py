"""A training loss whose cost does not grow with the vocabulary (after Jean et al. 2015).

Each step scores its targets against one shared sample of tokens, which always holds the frequent
ones. Lowering each logit by the log of its token's chance of being in the sample makes up for the
tokens that are not. A sample of the whole vocabulary gives the full softmax.
"""

import numpy as np
from keras import ops
from numpy.typing import NDArray

from zoo.layers.tensors import times
from zoo.types import Batch, Tensor, Tree

_FLATTENING = 0.75


class SampledSoftmax:
    """Draws `size` distinct candidates for each step; with a size of 0, every token.

    Label `smoothing` gives that share of each target to the candidates, in equal parts.
    """

    def __init__(self, counts: NDArray[np.intp], size: int, smoothing: float = 0.0) -> None:
        self._smoothing = smoothing
        self.size = min(size or len(counts), len(counts))
        self.chances = _chances((counts + 1.0) ** _FLATTENING, self.size)
        self._edges = np.cumsum(self.chances)[:-1]

    def draw(self, targets: NDArray[np.int32], random: np.random.Generator) -> Batch:
        """[size] "candidates", and for each target whether it is "drawn" among them."""
        # Points one apart on a line that gives each token a stretch as long as its chance.
        points = random.uniform(1e-6, 1 - 1e-6) + np.arange(self.size)
        candidates = np.searchsorted(self._edges, points).astype(np.int32)
        return {"candidates": candidates, "drawn": np.isin(targets, candidates, kind="table")}

    def losses(self, queries: Tensor, bias: Tensor, batch: Tree) -> Tensor:
        """[…] losses of […, size] queries.

        `batch` has what `draw` gives, […] "targets", and the table's rows for both.
        """
        chances = ops.convert_to_tensor(self.chances, "float32")
        lowered, rows = bias - ops.log(chances), batch["candidates_rows"]
        others = ops.cast(times(ops.transpose(rows), queries), "float32")
        total = ops.logsumexp(others + ops.take(lowered, batch["candidates"]), axis=-1)
        queries = ops.cast(queries, "float32")
        own = ops.sum(queries * batch["targets_rows"], axis=-1)
        own += ops.take(lowered, batch["targets"])
        losses = ops.where(batch["drawn"], total - own, ops.softplus(total - own))
        # Only the value changes here: it becomes an estimate of the full softmax's loss.
        chance, share = ops.take(chances, batch["targets"]), ops.exp(-ops.relu(losses))
        losses += ops.stop_gradient(ops.log((1 - share) / chance + share))
        if not self._smoothing:
            return losses
        mean = ops.sum(queries * ops.mean(rows, axis=0), axis=-1)
        mean += ops.mean(ops.take(ops.copy(bias), batch["candidates"]))
        return (1 - self._smoothing) * losses + self._smoothing * (total - mean)


def _chances(weights: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """In proportion to `weights` as far as none is above 1, and `size` in all."""
    ordered = np.sort(weights)[::-1]
    # For each number of certain tokens, the scale at which the rest fill the other places.
    scales = (size - np.arange(size)) / np.cumsum(ordered[::-1])[::-1][:size]
    return np.minimum(weights * scales.max(), 1)
