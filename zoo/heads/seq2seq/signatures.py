"""The encoder/decoder's export: raw sources in, and the whole search inside one call."""

from functools import partial
from typing import Any

import tensorflow as tf

from zoo.data.pairs import OUTER_SPACE
from zoo.heads import requests
from zoo.heads.requests import require, signature
from zoo.heads.seq2seq.decoding import OPTIONS, batch_cost, beam_widths, search_settings
from zoo.heads.seq2seq.network import Network
from zoo.heads.seq2seq.search import NEVER, Search
from zoo.options import DecodingOptions
from zoo.text.graph import GraphTokenizer
from zoo.types import Named, Tensor

_ANSWERS = ("text", "score", "finished")


class Signatures:
    """`serving_default` decodes with the stored options, and `generate` with each row's own."""

    def __init__(
        self, network: Network, search: Search, tokenizer: GraphTokenizer, defaults: DecodingOptions
    ) -> None:
        self._network, self._search = network, search
        self._tokenizer, self._defaults = tokenizer, defaults
        specs = {name: tf.TensorSpec([None], kind) for name, kind in OPTIONS.items()}
        specs["text"] = tf.TensorSpec([None], tf.string)
        # A function of its own, so that the file holds the search once.
        self._generate = tf.function(self._answer, [specs], autograph=False)

    def by_name(self) -> dict[str, Any]:
        """The concrete functions to save."""
        return {
            "serving_default": signature(self._with_defaults, text="string"),
            "generate": signature(self._generate, text="string", **OPTIONS),
        }

    def _with_defaults(self, request: Named) -> Named:
        texts = _trimmed(request["text"])
        answers = self._generate(requests.with_defaults(texts, self._defaults, OPTIONS))
        return {name: answers[name] for name in _ANSWERS}

    def _answer(self, request: Named) -> Named:
        request = requests.within_ranges(request, DecodingOptions)
        require(
            (request["temperature"] <= 0) | (request["n_best"] < 2),
            "n_best ranks a search; for several samples, repeat the source",
        )
        request = request | {"text": _trimmed(request["text"])}
        # Every row of a batch has as many slots as its widest, so the widest of all sets the cost.
        widest = tf.reduce_max(beam_widths(request))
        lengths = tf.minimum(tf.strings.length(request["text"]), self._tokenizer.max_length)
        decode = partial(self._decode, tf.maximum(tf.reduce_max(request["n_best"]), 1))
        return requests.in_order(decode, request, batch_cost(lengths, tf.maximum(widest, 1)))

    def _decode(self, columns: Tensor, request: Named) -> Named:
        """The n-best lists are filled up to `columns`, which the whole request shares."""
        source = requests.whole_ids(self._tokenizer, request["text"], "split it into sentences")
        given = search_settings(source, request, self._search.max_length)
        given["slots"] = tf.range(tf.maximum(tf.reduce_max(given["beam"]), 1))
        given["steps"] = tf.range(tf.reduce_max(given["limit"]) + 1)
        found = self._search(*self._network.encode(source), given)
        texts = tf.strings.reduce_join(tf.gather(self._search.spellings, found.spellings), axis=2)
        is_listed = (given["slots"] < request["n_best"][:, None]) & (found.score > NEVER)

        def listed(values: Tensor, filler: Any) -> Tensor:
            values = tf.where(is_listed, values, filler)
            return tf.pad(values, [[0, 0], [0, columns]], constant_values=filler)[:, :columns]

        tokens = tf.reduce_sum(tf.sign(found.spellings[:, 0]), axis=1)
        return {
            "text": texts[:, 0],
            "score": found.score[:, 0],
            "finished": tokens <= tf.maximum(given["limit"], 1),
            "texts": listed(texts, ""),
            "scores": listed(found.score, NEVER),
        }


def _trimmed(texts: Tensor) -> Tensor:
    return tf.strings.regex_replace(texts, f"^[{OUTER_SPACE}]+|[{OUTER_SPACE}]+$", "")
