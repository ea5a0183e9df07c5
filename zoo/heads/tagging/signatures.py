"""The tagger's export: raw text or ready tokens in, and rows padded with empty strings out."""

from typing import Any

import keras
import tensorflow as tf

from zoo.heads.requests import by_size, require, signature
from zoo.heads.tagging.network import Network
from zoo.text.graph import nonempty, padded, to_ragged
from zoo.text.graph_words import GraphWords, well_formed
from zoo.text.lexicon import WORD
from zoo.types import Named, Tensor

_LARGEST_REPLY = 10_000_000


class Signatures:
    """Both kinds of request get the same reply."""

    def __init__(self, network: Network, words: GraphWords, tags: list[str]) -> None:
        self._network, self._words, self._tags = network, words, tags
        self._too_long = (
            f"a text has at most {words.max_length} tokens and {words.max_characters} characters, "
            f"and a reply {_LARGEST_REPLY} slots with its padding; send it in parts"
        )

    def by_name(self) -> dict[str, Any]:
        """The concrete functions to save."""
        tokens = keras.KerasTensor((None, None), "string")
        return {
            "serving_default": signature(self._from_text, text="string"),
            "tokens": signature(self._from_tokens, tokens=tokens),
        }

    def _from_text(self, request: Named) -> Named:
        characters = tf.strings.length(request["text"], unit="UTF8_CHAR")
        with require(characters <= self._words.max_characters, self._too_long):
            return self._reply(self._words.split(tf.identity(request["text"])))

    def _from_tokens(self, request: Named) -> Named:
        count = tf.shape(request["tokens"], tf.int64)[0]
        tokens, rows = nonempty(request["tokens"], tf.range(count))
        return self._reply(to_ragged(well_formed(tokens), rows, count))

    def _reply(self, tokens: Tensor) -> Named:
        starts, lengths = tokens.row_starts(), tokens.row_lengths()
        slots = lengths * tf.size(lengths, tf.int64)
        with require(
            (lengths <= self._words.max_length) & (slots <= _LARGEST_REPLY), self._too_long
        ):
            lengths = tf.identity(lengths)
        tags, confidences = self._tag(tokens.values, starts, lengths)
        return {
            "tokens": padded(tokens.values, starts, lengths),
            "tags": padded(tf.gather(self._tags, tags), starts, lengths),
            "confidences": padded(confidences, starts, lengths),
            "length": tf.cast(lengths, tf.int32),
        }

    def _tag(self, tokens: Tensor, starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The tag id and the confidence of each of the flat tokens."""
        distinct, places = tf.unique(tokens)
        features, places = self._words.features(distinct), places + 1

        def tag_rows(rows: Named) -> Named:
            own = padded(places, rows["start"], rows["length"])
            used, inner = tf.unique(tf.reshape(own, [-1]))
            batch = {
                "ids": tf.gather(features[:, WORD], own),
                "places": tf.reshape(inner, tf.shape(own)),
                "features": tf.gather(features, used),
            }
            tags, probabilities = self._network.decode(batch)
            real = tf.where(own > 0)
            tags = tf.gather_nd(tags, real)
            chosen = tf.concat([real, tf.cast(tags, tf.int64)[:, None]], axis=1)
            return {
                "token": tf.gather(rows["start"], real[:, 0]) + real[:, 1],
                "tag": tags,
                "confidence": tf.gather_nd(probabilities, chosen),
            }

        found, _ = by_size(
            tag_rows, {"start": starts, "length": lengths}, tf.cast(lengths, "int32")
        )
        order = tf.math.invert_permutation(found["token"])
        return tf.gather(found["tag"], order), tf.gather(found["confidence"], order)
