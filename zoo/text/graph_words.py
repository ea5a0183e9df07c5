"""`Splitter` and `Lexicon` in TensorFlow's core ops, for exports."""

import tensorflow as tf

from zoo.text.characters import character_class
from zoo.text.graph import (
    GraphTokenizer,
    at_cuts,
    by_chunk,
    lookup_table,
    padded,
    previous,
    to_ragged,
    to_strings,
)
from zoo.text.lexicon import FEATURES, HALF_SPELLING, Lexicon
from zoo.text.splitting import MOST_PIECES, rewrites
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import UNKNOWN
from zoo.text.words import CUT
from zoo.types import Tensor


class GraphWords(GraphTokenizer):
    """For a tokenizer that has a lexicon."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        config, characters = tokenizer.config.lexicon, tokenizer.config.characters
        assert config is not None
        lexicon = Lexicon(config, tokenizer.ids, tokenizer.normalize)
        self.spaces = f"{character_class(characters.spaces)}+"
        self.cuts = tuple(rewrites(config.splitting, characters))
        self.cases = tuple(config.case_patterns())
        self.wholes = lookup_table(dict.fromkeys(config.splitting.wholes, 1), tf.string, 0)
        self.pretrained = lookup_table(lexicon.pretrained_ids, tf.string, UNKNOWN)
        codes = {ord(char): id_ for char, id_ in lexicon.character_ids.items()}
        self.alphabet = lookup_table(codes, tf.int64, UNKNOWN)

    def split(self, texts: Tensor) -> Tensor:
        """[batch] strings to ragged [batch, (length)] tokens."""
        spaced = tf.strings.regex_replace(well_formed(texts), self.spaces, CUT)
        return by_chunk(self._chunk_tokens, *at_cuts(spaced), tf.size(texts, tf.int64))

    def features(self, words: Tensor) -> Tensor:
        """[words] strings to [words + 1, FEATURES], as `Words.features`."""
        keys = self.normalized(words)
        strings, lengths = to_strings(keys), keys.row_lengths()
        heads = tf.minimum(lengths, HALF_SPELLING)
        skipped = tf.maximum(lengths - 2 * HALF_SPELLING, 0)
        characters = self.alphabet.lookup(tf.cast(keys.values, tf.int64))
        halves = (
            padded(characters, keys.row_starts() + start, count, HALF_SPELLING)
            for start, count in ((0, heads), (heads + skipped, lengths - heads - skipped))
        )
        case = sum(
            2**bit * tf.cast(tf.strings.regex_full_match(words, pattern), tf.int64)
            for bit, pattern in enumerate(self.cases)
        )
        ids = tf.stack([self.ids.lookup(strings), self.pretrained.lookup(strings), case], axis=1)
        rows = tf.pad(tf.cast(tf.concat([ids, *halves], axis=1), tf.int32), [[1, 0], [0, 0]])
        return tf.ensure_shape(rows, [None, FEATURES])

    def _chunk_tokens(self, chunks: Tensor) -> Tensor:
        for pattern, new in self.cuts:
            chunks = tf.strings.regex_replace(chunks, pattern, new)
        pieces, rows = at_cuts(chunks)
        starts = self._token_starts(pieces, rows)
        joined = tf.strings.reduce_join(tf.strings.join([tf.where(starts, CUT, ""), pieces]))
        rows = tf.gather(rows, tf.where(starts)[:, 0])
        return to_ragged(at_cuts(joined[None])[0], rows, tf.size(chunks, tf.int64))

    def _token_starts(self, pieces: Tensor, rows: Tensor) -> Tensor:
        """Which pieces begin a token, when each takes the longest run that makes a whole."""
        keys, count = to_strings(self.normalized(pieces)), tf.size(pieces)
        # No whole has a space in it, so none reaches into the next chunk.
        is_first = tf.not_equal(rows, previous(rows))
        following = tf.strings.join([tf.where(is_first, " ", ""), keys])
        following = tf.concat([following, tf.fill([MOST_PIECES], " ")], axis=0)
        runs, lengths = keys, tf.ones([count], tf.int32)
        for more in range(1, MOST_PIECES):
            runs = tf.strings.join([runs, following[more : more + count]])
            lengths = tf.where(self.wholes.lookup(runs) > 0, more + 1, lengths)

        def double(reached: Tensor, jumps: Tensor) -> tuple[Tensor, Tensor]:
            return tf.concat([reached, tf.gather(jumps, reached)], 0), tf.gather(jumps, jumps)

        # Following the jumps one by one would take a turn of the loop for every token.
        reached, _ = tf.while_loop(
            lambda reached, _: reached[-1] < count,
            double,
            (tf.zeros([1], tf.int32), tf.concat([tf.range(count) + lengths, [count]], axis=0)),
            shape_invariants=(tf.TensorShape([None]), tf.TensorShape([None])),
        )
        visits = tf.zeros([count + 1], tf.int32)
        return tf.tensor_scatter_nd_add(visits, reached[:, None], tf.ones_like(reached))[:-1] > 0


def well_formed(texts: Tensor) -> Tensor:
    """[n] strings, with the replacement character for any bytes that are not UTF-8."""
    return to_strings(tf.strings.unicode_decode(texts, "UTF-8"))
