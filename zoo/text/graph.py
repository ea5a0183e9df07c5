"""The tokenizer in TensorFlow's core ops, for exports. It follows the same tables as Python's.

Text travels as flat code points, or flat tokens, beside the row that each belongs to.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from zoo.text.ngrams import KEY_BASE
from zoo.text.normalizer import MERGE_ROUNDS
from zoo.text.subwords import MAX_PIECE_LENGTH
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import PAD, UNKNOWN
from zoo.text.words import CUT
from zoo.types import Tensor

_CODE_POINTS = 0x110000


class GraphTokenizer(tf.Module):
    """[batch] strings to the ids of `Tokenizer.encode`."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        config, characters = tokenizer.config, tokenizer.config.characters
        self.kind, self.max_length = config.kind, config.max_length
        self.max_characters = tokenizer.max_characters
        self.verbatim, self.rewrites = config.verbatim, tuple(tokenizer.rewrites)
        self.ids = lookup_table(tokenizer.ids, tf.string, UNKNOWN)
        ngrams, self.longest_ngram = tokenizer.ngrams, config.ngrams.longest
        self.ngrams = lookup_table(
            dict(zip(ngrams.keys, ngrams.ids, strict=True)), tf.int64, UNKNOWN
        )
        self.combining = lookup_table(
            {ord(c): n for c, n in characters.combining.items()}, tf.int64, 0
        )
        pairs = {
            ord(p[0]) * _CODE_POINTS + ord(p[1]): ord(c) for p, c in characters.pairs().items()
        }
        self.pairs = lookup_table(pairs, tf.int64, 0)
        # Row 0 stands for every character that has no expansion; -1 fills short rows.
        rows = {ord(char): row for row, char in enumerate(characters.expansions, 1)}
        self.expansion_rows = lookup_table(rows, tf.int64, 0)
        expansions = [[], *([*map(ord, parts)] for parts in characters.expansions.values())]
        width = max(map(len, expansions))
        self.expansions = tf.constant(
            [[*e, *[-1] * (width - len(e))] for e in expansions], tf.int64
        )

    def read(self, texts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Flat ids, and the [batch] starts and lengths of what `Tokenizer.encode` reads."""
        ragged = self.all_ids(tf.strings.substr(texts, 0, self.max_characters, unit="UTF8_CHAR"))
        return ragged.values, ragged.row_starts(), tf.minimum(ragged.row_lengths(), self.max_length)

    def batch(self, values: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
        """Some rows of what `read` gives, padded to at least one time step, with any n-grams."""
        ids = padded(values, starts, lengths)
        return self._with_ngrams(ids) if self.longest_ngram > 1 else ids

    def all_ids(self, texts: Tensor) -> Tensor:
        """Ragged [batch, (length)] ids, however long the texts are."""
        if self.verbatim or self.kind == "char":
            return self._ids(texts)
        return by_chunk(self._ids, *at_cuts(texts, " "), tf.size(texts, tf.int64))

    def _ids(self, texts: Tensor) -> Tensor:
        count = tf.size(texts, tf.int64)
        if self.verbatim:
            texts = tf.strings.regex_replace(texts, "\r\n", "\n")
        codes = self.normalized(texts)
        if self.kind == "char":
            splits = tf.range(tf.size(codes.values, tf.int64) + 1)
            tokens, rows = _encode(codes.values, splits), _rows_of(codes)
        else:
            tokens, rows = self._words(to_strings(codes))
        if self.kind == "subword":
            ids, rows = self._pieces(tokens, rows)
        else:
            ids = self.ids.lookup(tokens)
        return to_ragged(tf.cast(ids, tf.int32), rows, count)

    def normalized(self, texts: Tensor) -> Tensor:
        """Ragged [batch, (length)] code points, as `Normalizer` gives them."""
        decoded = tf.strings.unicode_decode(texts, "UTF-8")
        codes, rows = self._normalize(tf.cast(decoded.values, tf.int64), _rows_of(decoded))
        return to_ragged(tf.cast(codes, tf.int32), rows, tf.size(texts, tf.int64))

    def _with_ngrams(self, ids: Tensor) -> Tensor:
        tokens = tf.cast(ids, tf.int64)
        columns = [tokens]
        for _ in range(1, self.longest_ngram):
            shorter = tf.pad(columns[-1], [[0, 0], [1, 0]], constant_values=PAD)[:, :-1]
            found = self.ngrams.lookup(shorter * KEY_BASE + tokens)
            columns.append(found * tf.cast(tokens > PAD, tf.int64))
        return tf.cast(tf.stack(columns, axis=-1), tf.int32)

    def _normalize(self, codes: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        found = self.expansion_rows.lookup(codes)
        expanded = tf.gather(self.expansions, found)
        first = tf.where(found > 0, expanded[:, 0], codes)
        expanded = tf.concat([first[:, None], expanded[:, 1:]], axis=1)
        codes, rows = _flatten(expanded, expanded >= 0, rows)
        codes = self._sort_marks(codes, rows)
        for _ in range(MERGE_ROUNDS):
            merged = self.pairs.lookup(codes * _CODE_POINTS + _next(codes))
            merged *= tf.cast(tf.equal(rows, _next(rows)), tf.int64)
            merged *= tf.cast(previous(merged) <= 0, tf.int64)
            kept = tf.where(previous(merged) <= 0)[:, 0]
            codes = tf.gather(tf.where(merged > 0, merged, codes), kept)
            rows = tf.gather(rows, kept)
        return codes, rows

    def _sort_marks(self, codes: Tensor, rows: Tensor) -> Tensor:
        classes = self.combining.lookup(codes)
        runs = tf.cumsum(tf.cast(tf.equal(classes, 0), tf.int64)) + rows
        places = tf.where(classes > 0)[:, 0]
        # top_k keeps equal keys in their order.
        keys = tf.gather(runs * 256 + classes, places)
        order = tf.math.top_k(-keys, tf.size(keys)).indices
        marks = tf.gather(codes, tf.gather(places, order))
        return tf.tensor_scatter_nd_update(codes, places[:, None], marks)

    def _words(self, texts: Tensor) -> tuple[Tensor, Tensor]:
        if self.verbatim:
            texts = tf.strings.regex_replace(texts, "(?m)^.", r" \0")
        for pattern, new in self.rewrites:
            texts = tf.strings.regex_replace(texts, pattern, new)
        return at_cuts(texts)

    def _pieces(self, words: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """`subwords.cut`, taking one piece from every distinct word at a time."""
        distinct, which = tf.unique(words)
        longest_first = list(range(MAX_PIECE_LENGTH, 0, -1))

        def take_piece(rests: Tensor, taken: Tensor) -> tuple[Tensor, Tensor]:
            prefixes = [tf.strings.substr(rests, 0, n, unit="UTF8_CHAR") for n in longest_first]
            ids = self.ids.lookup(tf.stack(prefixes, axis=1))
            known = tf.cast(ids > UNKNOWN, tf.int32) * tf.constant(longest_first)
            length = tf.maximum(tf.reduce_max(known, axis=1), 1)
            piece = tf.reduce_sum(
                ids * tf.one_hot(MAX_PIECE_LENGTH - length, MAX_PIECE_LENGTH, dtype=tf.int64),
                axis=1,
            )
            left = tf.strings.length(rests, unit="UTF8_CHAR")
            start = tf.minimum(length, left)
            rests = tf.strings.substr(rests, start, left - start, unit="UTF8_CHAR")
            piece *= tf.cast(left > 0, tf.int64)
            return rests, tf.concat([taken, piece[:, None]], axis=1)

        _, taken = tf.while_loop(
            lambda rests, _: tf.reduce_any(tf.not_equal(rests, "")),
            take_piece,
            (distinct, tf.zeros([tf.size(distinct), 1], tf.int64)),
            shape_invariants=(tf.TensorShape([None]), tf.TensorShape([None, None])),
        )
        pieces = tf.gather(taken, which)
        return _flatten(pieces, pieces > PAD, rows)


def padded(values: Tensor, starts: Tensor, lengths: Tensor, width: int = 1) -> Tensor:
    """[batch, time]: slices of flat values, with at least `width` steps; zeros or "" fill them."""
    steps = tf.range(tf.maximum(tf.reduce_max(lengths), width))
    real = tf.where(steps < lengths[:, None])
    found = tf.gather(values, tf.gather(starts, real[:, 0]) + real[:, 1])
    blank = tf.zeros([tf.size(starts), tf.size(steps)], values.dtype)
    return tf.tensor_scatter_nd_update(blank, real, found)


def by_chunk(
    cut: Callable[[Tensor], Tensor], chunks: Tensor, rows: Tensor, count: Tensor
) -> Tensor:
    """`count` ragged rows, from flat chunks of text, the row of each, and their ragged tokens.

    No rule looks across a space, so `cut` gets each distinct chunk only once.
    """
    distinct, which = tf.unique(chunks)
    own = cut(distinct)
    starts, counts = (tf.gather(part, which) for part in (own.row_starts(), own.row_lengths()))
    ends = tf.cumsum(counts)
    tokens = tf.range(tf.reduce_sum(counts))
    chunk = tf.searchsorted(ends, tokens, side="right")
    values = tf.gather(own.values, tokens + tf.gather(starts + counts - ends, chunk))
    return to_ragged(values, tf.gather(rows, chunk), count)


def at_cuts(texts: Tensor, cut: str = CUT) -> tuple[Tensor, Tensor]:
    """What stands between the cuts of some strings, flat, and the row of each."""
    words = tf.strings.split(texts, cut)
    return nonempty(words.values[:, None], words.value_rowids())


def nonempty(strings: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Those of [n, width] strings that are not "", flat, and the one of [n] `rows` for each."""
    return _flatten(strings, tf.not_equal(strings, ""), rows)


def to_strings(codes: Tensor) -> Tensor:
    """Ragged code points as one string for each row."""
    return _encode(codes.values, codes.row_splits)


def lookup_table(mapping: dict[Any, int], key_type: Any, default: int) -> Any:
    """A table from keys to int64."""
    mapping = mapping or {"" if key_type == tf.string else 0: default}  # none may be empty
    keys = tf.constant(list(mapping), key_type)
    values = tf.constant(list(mapping.values()), tf.int64)
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


def _flatten(values: Tensor, present: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The `present` entries of [n, width] values in reading order, and the row of each."""
    places = tf.where(present)
    return tf.gather_nd(values, places), tf.gather(rows, places[:, 0])


def to_ragged(values: Tensor, rows: Tensor, count: Tensor) -> Tensor:
    """Flat values as `count` ragged rows."""
    splits = tf.searchsorted(rows, tf.range(count + 1), out_type=tf.int64)
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)


def _rows_of(ragged: Tensor) -> Tensor:
    """`value_rowids`, which would fill an array of all the rows by the longest."""
    places = tf.range(tf.size(ragged.values, tf.int64))
    return tf.searchsorted(ragged.row_limits(), places, side="right", out_type=tf.int64)


def _encode(codes: Tensor, splits: Tensor) -> Tensor:
    return tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=splits, output_encoding="UTF-8"
    )


def _next(values: Tensor) -> Tensor:
    return tf.pad(values, [[0, 1]], constant_values=-1)[1:]


def previous(values: Tensor) -> Tensor:
    """The entry before each, and -1 before the first."""
    return tf.pad(values, [[1, 0]], constant_values=-1)[:-1]
