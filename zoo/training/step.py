"""One training step: loss, gradients and update, traced as a whole."""

import math
import operator
from collections.abc import Callable
from contextlib import ExitStack

import keras
import numpy as np
from keras import ops

from zoo import runtime
from zoo.heads.objective import Objective
from zoo.layers import Embedding
from zoo.layers.embedding import summed_rows
from zoo.layers.tensors import without_padding
from zoo.options import TrainingOptions
from zoo.training.checkpoint import Arrays
from zoo.training.optimizer import AdamW
from zoo.types import Batch, Named, Tensor, Tree


class Excerpt:
    """The distinct rows of a table that a batch uses, so that a step can ignore the others.

    `uses` are […, n] ids by name, and `vectors` the […, size] sums of their rows.
    """

    def __init__(self, embedding: Embedding, uses: Named) -> None:
        backend = runtime.backend()
        places = ops.concatenate([ops.ravel(ids) for ids in uses.values()])
        self.ids, places = backend.distinct(places, embedding.vocab_size)
        rows, start = backend.read_rows(embedding.table, self.ids), 0
        self._places = {}
        for name, ids in uses.items():
            own, start = places[start : start + (size := math.prod(ops.shape(ids)))], start + size
            self._places[name] = ops.reshape(own, ops.shape(ids))
        self.vectors = {name: summed_rows(rows, own) for name, own in self._places.items()}

    def row_gradients(self, slopes: Named) -> Tensor:
        """The gradients of `vectors` to [rows, size], with those of a repeated token summed."""
        first, *others = (
            ops.segment_sum(
                ops.reshape(slopes[name], (-1, slopes[name].shape[-1])),
                ops.ravel(column),
                ops.shape(self.ids)[0],
            )
            for name, places in self._places.items()
            for column in ops.unstack(places, axis=-1)
        )
        return sum(others, first)


class TrainStep:
    """Call it with a batch and a learning rate; it returns the loss and the gradient's norm."""

    def __init__(self, objective: Objective, options: TrainingOptions) -> None:
        self._objective, self._options, self._backend = objective, options, runtime.backend()
        self._layers = list(dict.fromkeys((objective.embeddings | objective.lookups).values()))
        tables = [embedding.table for embedding in self._layers]
        weights = objective.model.trainable_weights
        self._dense = [weight for weight in weights if not any(weight is t for t in tables)]
        self._optimizer = AdamW(self._dense, self._layers, options)
        self._state = objective.initial_state
        shapes = {**objective.shapes, "rate": keras.KerasTensor((), "float32")}
        self._shared = {*objective.shared, "rate"}
        rows = shapes[next(iter(objective.embeddings))].shape[0]
        self._in_halves = objective.is_divisible and min(rows, self._backend.side_by_side()) > 1
        self._variables = [*objective.model.variables, *self._optimizer.variables]
        self._run = self._backend.traced(self._step, shapes, self._variables, assigns=True)

    def __call__(self, batch: Batch, rate: float) -> tuple[float, float]:
        arrays = {**batch, **self._state, "rate": np.asarray(rate, np.float32)}
        figures, self._state = self._run(arrays)
        loss, norm = np.asarray(figures)
        return float(loss), float(norm)

    def state(self) -> Arrays:
        """All that later steps depend on: weights, seeds, moments, and what a step hands on."""
        handed_on = (self._backend.gathered(self._state[name]) for name in sorted(self._state))
        return [*(variable.numpy() for variable in self._variables), *handed_on]

    def restore(self, state: Arrays) -> None:
        """Goes back to what `state` gave."""
        for variable, array in zip(self._variables, state, strict=False):
            variable.assign(array)
        self._state = dict(zip(sorted(self._state), state[len(self._variables) :], strict=True))

    def _step(self, batch: Tree) -> tuple[Tensor, Named]:
        excerpts = [self._excerpt(layer, batch) for layer in self._layers]
        vectors = {name: own for excerpt in excerpts for name, own in excerpt.vectors.items()}
        (loss, state), dense, slopes = self._gradients(batch, vectors)
        if share := self._options.adversarial:
            moved = {
                name: _worst_neighbour(
                    vectors[name], slopes[name], layer.compute_mask(batch[name]), share
                )
                for name, layer in self._objective.embeddings.items()
            }
            _, *more = self._gradients(batch, vectors | moved)
            dense, slopes = keras.tree.map_structure(operator.add, [dense, slopes], more)
        rows = [(excerpt.ids, excerpt.row_gradients(slopes)) for excerpt in excerpts]
        return ops.stack([loss, self._optimizer.apply(batch["rate"], dense, rows)]), state

    def _excerpt(self, layer: Embedding, batch: Tree) -> Excerpt:
        embeddings, lookups = self._objective.embeddings, self._objective.lookups
        uses = {
            name: batch[name][..., None] if name in lookups else layer.rows_for(batch[name], True)
            for name, user in (embeddings | lookups).items()
            if user is layer
        }
        return Excerpt(layer, uses)

    def _gradients(self, batch: Tree, vectors: Named) -> Tree:
        """The loss with the new state, and its gradients for the dense weights and `vectors`."""
        if not self._in_halves:
            spread = self._backend.over_devices
            return self._own_gradients(self._by_row(spread, batch), self._by_row(spread, vectors))
        # Two cores gain far more from a loop each than from sharing every small product of one.
        halves = (
            self._own_gradients(self._by_row(half, batch), self._by_row(half, vectors))
            for half in (
                lambda rows: rows[: rows.shape[0] // 2],
                lambda rows: rows[rows.shape[0] // 2 :],
            )
        )
        figures, dense, slopes = zip(*halves, strict=True)
        losses, states = zip(*figures, strict=True)
        return (sum(losses), self._joined(*states)), [*map(ops.add, *dense)], self._joined(*slopes)

    def _by_row(self, change: Callable[[Tensor], Tensor], arrays: Named) -> Named:
        return {name: own if name in self._shared else change(own) for name, own in arrays.items()}

    def _joined(self, first: Named, second: Named) -> Named:
        return {
            name: own + second[name]
            if name in self._shared
            else ops.concatenate([own, second[name]])
            for name, own in first.items()
        }

    def _own_gradients(self, batch: Tree, vectors: Named) -> Tree:
        def loss(vectors: Named) -> Tree:
            with ExitStack() as stack:
                for name, layer in self._objective.embeddings.items():
                    stack.enter_context(layer.supplying(vectors[name]))
                rows = {f"{name}_rows": vectors[name] for name in self._objective.lookups}
                return self._objective.loss(batch | rows)

        return self._backend.loss_and_gradients(loss, self._objective.model, self._dense, vectors)


def _worst_neighbour(vectors: Tensor, slopes: Tensor, mask: Tensor, share: float) -> Tensor:
    """Each text's vectors, moved by `share` of their norm in the direction that hurts most.

    This is the method of Miyato et al. (2017). The move is relative, so that the model cannot
    escape it by making its vectors longer.
    """
    length, slope = (
        ops.sqrt(ops.sum(ops.square(values), axis=(1, 2), keepdims=True))
        for values in (without_padding(vectors, mask), slopes)
    )
    return vectors + slopes * (share * length / (slope + 1e-15))
