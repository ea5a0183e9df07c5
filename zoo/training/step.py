"""One training step: loss, gradients and update, traced as a whole."""

import operator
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
from zoo.training.optimizer import AdamW
from zoo.types import Batch, Tensor, Tree


class Excerpt:
    """The distinct rows of an embedding that a batch uses, so that a step can ignore the others."""

    def __init__(self, embedding: Embedding, ids: Tensor, whole: bool) -> None:
        backend, self._places = runtime.backend(), embedding.rows_for(ids, training=True)
        if whole:
            self.ids = ops.arange(embedding.vocab_size)
        else:
            self.ids, self._places = backend.distinct(self._places, embedding.vocab_size)
        self.mask = embedding.compute_mask(ids)
        self.vectors = summed_rows(backend.read_rows(embedding.table, self.ids), self._places)

    def row_gradients(self, of_vectors: Tensor) -> Tensor:
        """[batch, time, size] to [rows, size], with the gradients of a repeated token summed."""
        flat = ops.reshape(of_vectors, (-1, of_vectors.shape[-1]))
        first, *others = (
            ops.segment_sum(flat, ops.ravel(places), ops.shape(self.ids)[0])
            for places in ops.unstack(self._places, axis=-1)
        )
        return sum(others, first)

    def worst_neighbour(self, of_vectors: Tensor, share: float) -> Tensor:
        """Each text's vectors, moved by `share` of their norm in the direction that hurts most.

        This is the method of Miyato et al. (2017). The move is relative, so that the model cannot
        escape it by making its vectors longer.
        """
        length, slope = (
            ops.sqrt(ops.sum(ops.square(values), axis=(1, 2), keepdims=True))
            for values in (without_padding(self.vectors, self.mask), of_vectors)
        )
        return self.vectors + of_vectors * (share * length / (slope + 1e-15))


class TrainStep:
    """Call it with a batch and a learning rate; it returns the loss and the gradient's norm."""

    def __init__(self, objective: Objective, options: TrainingOptions) -> None:
        self._objective, self._options, self._backend = objective, options, runtime.backend()
        tables = [embedding.table for embedding in objective.embeddings.values()]
        weights = objective.model.trainable_weights
        self._dense = [weight for weight in weights if not any(weight is t for t in tables)]
        self._optimizer = AdamW(self._dense, tables, options)
        shapes = {**objective.shapes, "rate": keras.KerasTensor((), "float32")}
        variables = [*objective.model.variables, *self._optimizer.variables]
        self._run = self._backend.traced(self._step, shapes, variables, assigns=True)

    def __call__(self, batch: Batch, rate: float) -> tuple[float, float]:
        loss, norm = np.asarray(self._run({**batch, "rate": np.asarray(rate, np.float32)}))
        return float(loss), float(norm)

    def _step(self, batch: Tree) -> Tensor:
        excerpts = [
            Excerpt(embedding, batch[name], whole=self._options.dense_updates)
            for name, embedding in self._objective.embeddings.items()
        ]
        loss, dense, slopes = self._gradients(batch, [excerpt.vectors for excerpt in excerpts])
        if share := self._options.adversarial:
            moved = [e.worst_neighbour(s, share) for e, s in zip(excerpts, slopes, strict=True)]
            _, *more = self._gradients(batch, moved)
            dense, slopes = keras.tree.map_structure(operator.add, [dense, slopes], more)
        rows = [(e.ids, e.row_gradients(s)) for e, s in zip(excerpts, slopes, strict=True)]
        return ops.stack([loss, self._optimizer.apply(batch["rate"], dense, rows)])

    def _gradients(self, batch: Tree, vectors: list[Tensor]) -> Tree:
        """The loss, and its gradients for the dense weights and for each embedding's vectors."""

        def loss(vectors: list[Tensor]) -> Tensor:
            with ExitStack() as stack:
                for layer, own in zip(self._objective.embeddings.values(), vectors, strict=True):
                    stack.enter_context(layer.supplying(own))
                return self._objective.loss(batch)

        return self._backend.loss_and_gradients(loss, self._objective.model, self._dense, vectors)
