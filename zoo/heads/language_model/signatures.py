"""The language model's export: its loops and its strings in TensorFlow's core ops."""

from functools import partial
from typing import Any

import tensorflow as tf

from zoo.heads.language_model.network import FORWARD, Network
from zoo.heads.language_model.scoring import tokens_at_a_time
from zoo.heads.language_model.writing import Writer
from zoo.heads.requests import in_batches, signature, whole_ids, with_defaults, within_ranges
from zoo.heads.sampling import SETTINGS
from zoo.options import SamplingOptions
from zoo.text.graph import GraphTokenizer, padded
from zoo.text.vocabulary import END, PAD
from zoo.types import Named, Tensor, Tree

_OPTIONS = SETTINGS | {"max_tokens": "int32", "seed": "int32"}


class Signatures:
    """Each method but `by_name` answers one kind of request."""

    def __init__(
        self, network: Network, writer: Writer, tokenizer: GraphTokenizer, defaults: SamplingOptions
    ) -> None:
        self._network, self._writer = network, writer
        self._tokenizer, self._defaults = tokenizer, defaults
        self._batched = partial(in_batches, max_length=tokenizer.max_length)
        # A function of its own, so that the file holds the table once.
        self._spell = tf.function(lambda ids: tf.gather(writer.spellings, ids), autograph=False)

    def by_name(self) -> dict[str, Any]:
        """The concrete functions to save."""
        return {
            "serving_default": signature(self._with_defaults, text="string"),
            "generate": signature(self._with_options, text="string", **_OPTIONS),
            "score": signature(partial(self._batched, self._score), text="string"),
            "start": signature(partial(self._batched, self._start), text="string", seed="int32"),
            "step": signature(self._step, **self._writer.cursor, **SETTINGS),
        }

    def _with_defaults(self, request: Named) -> Named:
        request = with_defaults(request["text"], self._defaults, _OPTIONS)
        return self._batched(self._generate, request)

    def _with_options(self, request: Named) -> Named:
        return self._batched(self._generate, within_ranges(request, SamplingOptions))

    def _start(self, request: Named) -> Named:
        texts, tokenizer = request["text"], self._tokenizer
        length = tf.strings.length(texts, unit="UTF8_CHAR")
        first = tf.maximum(length - tokenizer.max_characters, 0)
        texts = tf.strings.substr(texts, first, length - first, unit="UTF8_CHAR")
        spaced = tf.strings.regex_full_match(texts, r"(?s)(.*[ \n])?")
        if tokenizer.kind != "char":
            texts = tf.strings.regex_replace(texts, " +$", "")
        ragged = tokenizer.all_ids(texts)
        lengths = tf.minimum(ragged.row_lengths(), tokenizer.max_length)
        ids = _after_end(padded(ragged.values, ragged.row_limits() - lengths, lengths))
        return self._writer.start({"ids": ids, "seed": request["seed"], "spaced": spaced})

    def _step(self, request: Named) -> Named:
        settings = within_ranges({name: request[name] for name in SETTINGS}, SamplingOptions)
        step = self._writer.step(request | settings)
        return {"text": self._spell(step.pop("spelling")), **step}

    def _generate(self, request: Named) -> Named:
        def is_open(count: Tensor, finished: Tensor) -> Tensor:
            return ~finished & (count < request["max_tokens"])

        def write(count: Tensor, finished: Tensor, cursor: Tree, pieces: Any) -> Tree:
            step, goes_on = self._step(request | cursor), is_open(count, finished)
            pieces = pieces.write(count, tf.where(goes_on, step["text"], ""))
            cursor = {name: tf.ensure_shape(step[name], old.shape) for name, old in cursor.items()}
            return count + 1, finished | (goes_on & step["finished"]), cursor, pieces

        pieces = tf.TensorArray(tf.string, 0, dynamic_size=True, element_shape=[None])
        _, finished, _, pieces = tf.while_loop(
            lambda count, finished, *_: (count < 1) | tf.reduce_any(is_open(count, finished)),
            write,
            (0, tf.zeros(tf.shape(request["text"]), tf.bool), self._start(request), pieces),
            parallel_iterations=1,
        )
        return {"text": tf.strings.reduce_join(pieces.stack(), axis=0), "finished": finished}

    def _score(self, request: Named) -> Named:
        texts = request["text"]
        inputs = _after_end(whole_ids(self._tokenizer, texts, "score it in parts"))
        following = tf.pad(inputs[:, 1:], [[0, 0], [0, 1]])
        # An end token follows the last one, unless a final line break is that end token already.
        is_first = tf.equal(tf.range(tf.shape(inputs)[1]), 0)
        scored = (following > PAD) | (inputs > PAD) & (is_first | tf.not_equal(inputs, END))
        targets, places = tf.where(following > PAD, following, END), tf.where(scored)
        zeros = tf.zeros([tf.size(texts), self._network.state_size])
        queries, _ = self._network.read(FORWARD, inputs, zeros)
        size = tokens_at_a_time(self._network.embedding.vocab_size)

        def add(start: Tensor, totals: Tensor) -> tuple[Tensor, Tensor]:
            part = places[start : start + size]
            scores = self._network.readout.log_probabilities(
                FORWARD, tf.gather_nd(queries, part), tf.gather_nd(targets, part)
            )
            return start + size, tf.tensor_scatter_nd_add(totals, part[:, :1], scores)

        _, totals = tf.while_loop(
            lambda start, _: start < tf.shape(places)[0],
            add,
            (0, zeros[:, 0]),
            parallel_iterations=1,
        )
        return {"log_probability": totals, "tokens": tf.reduce_sum(tf.cast(scored, tf.int32), 1)}


def _after_end(ids: Tensor) -> Tensor:
    return tf.pad(ids, [[0, 0], [1, 0]], constant_values=END)
