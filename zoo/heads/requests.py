"""Checking an export's requests, and answering them in bounded memory.

Only exporting imports this.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import tensorflow as tf

from zoo.data.batching import ROWS_PER_BATCH, TOKENS_PER_BATCH, efficiency
from zoo.fields import Checked, allowed_range
from zoo.options import SamplingOptions
from zoo.text.graph import GraphTokenizer, padded
from zoo.types import Named, Tensor, Tree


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


def require(holds: Tensor, message: str) -> Any:
    """Fails the request with INVALID_ARGUMENT unless it holds in every row.

    In a `with` statement, the ops inside wait for the check.
    """
    check = tf.raw_ops.Assert(condition=tf.reduce_all(holds), data=[tf.constant(message)])
    return tf.control_dependencies([check])


def within_ranges(request: Named, options: type[Checked]) -> Named:
    """The request, once the inputs that are named like options are as a command allows them."""
    checked = dict(request)
    for spec in (spec for spec in fields(options) if spec.name in request):
        values, bounds = tf.cast(request[spec.name], tf.float64), spec.metadata
        holds = (values >= bounds["least"]) & (values < bounds["below"])
        holds &= values <= bounds["most"]
        with require(holds, f"{spec.name} must be {allowed_range(spec)}"):
            checked[spec.name] = tf.identity(request[spec.name])
    return checked


def with_defaults(texts: Tensor, defaults: SamplingOptions, dtypes: dict[str, str]) -> Named:
    """A request for these texts with stored options, and the seeds of `sampling.seeds_for`."""
    options = {
        name: tf.fill(tf.shape(texts), tf.constant(getattr(defaults, name), dtype))
        for name, dtype in dtypes.items()
    }
    # top_k keeps equal keys in their order.
    keys, order = tf.math.top_k(-tf.unique(texts)[1], tf.size(texts))
    ranks = tf.range(tf.size(texts)) - tf.searchsorted(-keys, -keys)
    options["seed"] += tf.gather(ranks, tf.math.invert_permutation(order))
    return options | {"text": texts}


def whole_ids(tokenizer: GraphTokenizer, texts: Tensor, advice: str) -> Tensor:
    """[batch, time] ids, for an answer that would be wrong if a text were cut."""
    too_long = f"a text has at most {tokenizer.max_length} tokens; {advice}"
    with require(tf.strings.length(texts, unit="UTF8_CHAR") <= tokenizer.max_characters, too_long):
        ragged = tokenizer.all_ids(texts)
    with require(ragged.row_lengths() <= tokenizer.max_length, too_long):
        return padded(ragged.values, ragged.row_starts(), ragged.row_lengths())


def in_batches(answer: Callable[[Named], Named], request: Named, max_length: int) -> Named:
    """One row of each output for each row of the request, which has a "text"."""
    return in_order(answer, request, tf.minimum(tf.strings.length(request["text"]), max_length))


def in_order(
    answer: Callable[[Named], Named], request: Named, sizes: Tensor, scale: int = 1
) -> Named:
    """`by_size`, with the outputs in the order of the request's rows."""
    outputs, order = by_size(answer, request, sizes, scale)
    places = tf.math.invert_permutation(order)[:-1]
    return {name: tf.gather(rows, places) for name, rows in outputs.items()}


def by_size(
    answer: Callable[[Named], Named], request: Named, sizes: Tensor, scale: int = 1
) -> tuple[Named, Tensor]:
    """Answers the rows with the most tokens first, a bounded number of tokens at a time.

    Returns the outputs end to end, and the order of the rows. That ends with one more row, of
    zeros, which is answered only if there is no other: even then the outputs get their shapes.
    `scale` makes batches that many times as large, for work that is lighter than a network's.
    """
    count = tf.size(sizes)
    request = {
        name: tf.concat([column, tf.zeros([1], column.dtype)], axis=0)
        for name, column in request.items()
    }
    sizes = tf.maximum(tf.pad(sizes, [[0, 1]]), 1)
    order = tf.math.top_k(sizes, count + 1).indices
    specs = {name: tf.TensorSpec([None], column.dtype) for name, column in request.items()}
    traced = tf.function(answer, autograph=False).get_concrete_function(specs)

    def next_batch(start: Tensor, index: Tensor, answers: Tree) -> tuple[Tensor, Tensor, Tree]:
        most = tf.clip_by_value(
            scale * TOKENS_PER_BATCH // sizes[order[start]], 1, scale * ROWS_PER_BATCH
        )
        tokens = tf.cumsum(tf.gather(sizes, order[start : start + most]))
        counts = (tf.range(tf.size(tokens)) + 1) / scale
        rows = 1 + tf.argmax(efficiency(counts, tf.cast(tokens, counts.dtype)), 0, tf.int32)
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
    return {name: parts.concat() for name, parts in answers.items()}, order
