"""Answering an export's requests in bounded memory. Only exporting imports this."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from zoo.data.batching import ROWS_PER_BATCH, TOKENS_PER_BATCH
from zoo.types import Tensor, Tree

Named = dict[str, Tensor]


def signature(answer: Callable[[Named], Named], **inputs: Any) -> Any:
    """`answer` as a concrete function. Each input is a dtype, for [batch], or a `KerasTensor`."""
    specs = {
        name: tf.TensorSpec([None], kind, name)
        if isinstance(kind, str)
        else tf.TensorSpec(kind.shape, kind.dtype, name)
        for name, kind in inputs.items()
    }
    function = tf.function(lambda **request: answer(request), autograph=False)
    return function.get_concrete_function(**specs)


def in_batches(answer: Callable[[Named], Named], request: Named, max_length: int) -> Named:
    """Answers the rows with the longest "text" first, a bounded number of tokens at a time."""
    count = tf.size(request["text"])
    # One row more than was asked for, so that even an empty request gives outputs their shapes.
    request = {
        name: tf.concat([column, tf.zeros([1], column.dtype)], axis=0)
        for name, column in request.items()
    }
    lengths = tf.strings.length(request["text"])
    sizes, order = tf.clip_by_value(lengths, 1, max_length), tf.math.top_k(lengths, count + 1)[1]
    specs = {name: tf.TensorSpec([None], column.dtype) for name, column in request.items()}
    traced = tf.function(answer, autograph=False).get_concrete_function(specs)

    def next_batch(start: Tensor, index: Tensor, answers: Tree) -> tuple[Tensor, Tensor, Tree]:
        rows = tf.clip_by_value(TOKENS_PER_BATCH // sizes[order[start]], 1, ROWS_PER_BATCH)
        end = tf.minimum(start + rows, tf.maximum(count, 1))
        outputs = traced({name: tf.gather(c, order[start:end]) for name, c in request.items()})
        return end, index + 1, {name: answers[name].write(index, outputs[name]) for name in answers}

    answers = {
        name: tf.TensorArray(
            spec.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=spec.shape
        )
        for name, spec in traced.structured_outputs.items()
    }
    *_, answers = tf.while_loop(
        lambda start, *_: start < tf.maximum(count, 1),
        next_batch,
        (0, 0, answers),
        parallel_iterations=1,
    )
    places = tf.math.invert_permutation(order)[:count]
    return {name: tf.gather(parts.concat(), places) for name, parts in answers.items()}
