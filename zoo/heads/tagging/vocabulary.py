"""Learning a tagger's tokenizer from tokenised sentences. Imports no framework."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from zoo.options import MOST_TOKENS, TokenOptions
from zoo.text.characters import letters_by_case
from zoo.text.lexicon import LexiconConfig
from zoo.text.splitting import Splitting, learn_splitting
from zoo.text.tokenizer import Tokenizer
from zoo.text.vectors import read_vectors
from zoo.text.vocabulary import SPECIAL_COUNT, most_frequent
from zoo.types import Floats


def learn_words(
    sentences: Sequence[Sequence[str]], options: TokenOptions, splitting: Splitting | None = None
) -> tuple[Tokenizer, Floats | None]:
    """A tokenizer with a lexicon, and the table for its pretrained ids if there are `vectors`."""
    blank = Tokenizer.learn([], "space", options.vocab_size, MOST_TOKENS, options.keep_case)
    counts: Counter[str] = Counter()
    for token, count in Counter(chain.from_iterable(sentences)).items():
        counts[blank.normalize(token)] += count
    tokenizer = blank.extended(most_frequent(counts, options.vocab_size - SPECIAL_COUNT))
    kind = None if options.tokens == "subword" else options.tokens
    splitting = splitting or learn_splitting(
        sentences, counts, kind, blank.config.characters, blank.normalize
    )
    # Characters that occur once are left out, so that training meets the unknown one.
    characters = Counter("".join(word * min(count, 2) for word, count in counts.items()))
    alphabet = "".join(sorted(char for char, count in characters.items() if count > 1))
    pretrained, table = _pretrained(tokenizer, options) if options.vectors else ([], None)
    lexicon = LexiconConfig(splitting, alphabet, pretrained, *letters_by_case())
    return Tokenizer(replace(tokenizer.config, lexicon=lexicon)), table


def with_words_of(source: Tokenizer, own: Tokenizer) -> tuple[Tokenizer, list[int]]:
    """A tagger's tokenizer with a language model's words, and the source's id for each new one.

    The source knows a word with and without a space before it; the more frequent form is taken.
    """
    ids: dict[str, int] = {}
    for token, id_ in source.ids.items():
        if word := token.strip():
            ids.setdefault(word, id_)
    return Tokenizer(replace(own.config, vocabulary=list(ids))), [
        *range(SPECIAL_COUNT),
        *ids.values(),
    ]


def _pretrained(tokenizer: Tokenizer, options: TokenOptions) -> tuple[list[str], Floats]:
    """The training words that have a vector, and up to `vocab_size` of the file's first others."""
    path, size = Path(str(options.vectors)), tokenizer.size + options.vocab_size
    extended, vectors = read_vectors(path, tokenizer, size)
    words = [extended.config.vocabulary[id_ - SPECIAL_COUNT] for id_ in vectors]
    table = np.stack(list(vectors.values()))
    # Files differ in scale by orders of magnitude.
    table /= np.sqrt(np.mean(np.square(table))) or 1
    return words, np.pad(table, [(SPECIAL_COUNT, 0), (0, 0)])
