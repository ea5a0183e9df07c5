"""Text to tokens and ids in Python. `text.graph` does the same in TensorFlow ops."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from zoo.options import LONGEST_NGRAM, MOST_TOKENS
from zoo.text import subwords
from zoo.text.cache import BoundedCache
from zoo.text.characters import Characters, from_unicodedata
from zoo.text.lexicon import LexiconConfig
from zoo.text.ngrams import NGramConfig, NGrams, learn_ngrams
from zoo.text.normalizer import Normalizer
from zoo.text.vocabulary import SPECIAL_COUNT, UNKNOWN, most_frequent
from zoo.text.words import CUT, rewrites
from zoo.types import Ids, TokenKind

_CHARACTERS_PER_TOKEN = 32
_CHARACTER_CHUNK = re.compile(r"[^ \n]+[ \n]?|[ \n]")
_WORD_CHUNK = re.compile(r"(?m)(?:(?<= )|^(?=.))[^ \n]*|\n")
"""A line break, or what follows a space or starts a line, which may be nothing."""


@dataclass(frozen=True)
class TokenizerConfig:
    """Everything that decides a text's ids: the contents of tokenizer.json."""

    kind: TokenKind
    verbatim: bool
    """Whether tokens keep their white space, so that they can be put together as text again."""
    max_length: int
    vocabulary: list[str]
    """The tokens with a spelling. The first has the id `SPECIAL_COUNT`."""
    ngrams: NGramConfig
    """Their ids follow the vocabulary's."""
    characters: Characters
    lexicon: LexiconConfig | None = None
    """For a model that reads each word's spelling too, and reports on words one by one."""
    target: "TokenizerConfig | None" = None
    """For a model that writes other tokens than it reads."""

    def __post_init__(self) -> None:
        if not (0 < self.max_length <= MOST_TOKENS and 0 < self.ngrams.longest <= LONGEST_NGRAM):
            raise ValueError("the length of a text or of an n-gram is out of range")


class Tokenizer:
    """Reads the first `max_length` tokens of a text, from at most `max_characters` characters."""

    def __init__(self, config: TokenizerConfig) -> None:
        self.config = config
        self.max_characters = config.max_length * _CHARACTERS_PER_TOKEN
        self._token_count = len(config.vocabulary) + SPECIAL_COUNT
        self.size = self._token_count + len(config.ngrams.pairs)
        self.ngrams = NGrams(config.ngrams, first_id=self._token_count)
        self.step_shape = (config.ngrams.longest,) if config.ngrams.longest > 1 else ()
        self.ids = {token: id_ for id_, token in enumerate(config.vocabulary, SPECIAL_COUNT)}
        self.normalize = Normalizer(config.characters)
        self.rewrites = rewrites(config.kind, config.verbatim, config.characters)
        self._rewrites = [(re.compile(old), _replacement(new)) for old, new in self.rewrites]
        # No rule looks across a space, so what lies between two is worked out only once.
        self._cached_ids = BoundedCache(self._chunk_ids).__getitem__

    @classmethod
    def learn(
        cls,
        texts: Iterable[str],
        kind: TokenKind,
        vocab_size: int,
        max_length: int,
        keep_case: bool = False,
        end: str | None = None,
    ) -> "Tokenizer":
        """A tokenizer with at most `vocab_size` ids, the special ones included.

        Given `end`, the spelling of `END`, it is verbatim, and learns from the whole of each text.
        """
        characters = from_unicodedata(not keep_case, split_unspaced=kind != "subword")
        first = [] if end is None else [end]
        no_ngrams = NGramConfig(1, [])
        blank = cls(TokenizerConfig(kind, bool(first), max_length, first, no_ngrams, characters))
        read = texts if first else (text[: blank.max_characters] for text in texts)
        counts: Counter[str] = Counter()
        for chunk, count in Counter(chain.from_iterable(map(blank._chunks, read))).items():
            for word in blank._words(chunk):
                counts[word] += count
        del counts[end or ""]
        choose = subwords.learn_pieces if kind == "subword" else most_frequent
        return blank.extended(choose(counts, vocab_size - blank.size))

    def extended(self, tokens: Iterable[str]) -> "Tokenizer":
        """A copy with more tokens at the end of its vocabulary."""
        return Tokenizer(replace(self.config, vocabulary=[*self.config.vocabulary, *tokens]))

    def with_ngrams(self, texts: Iterable[str], longest: int, count: int) -> "Tokenizer":
        """A copy that also knows the frequent n-grams of `texts`. Extend the vocabulary first."""
        sequences = list(map(self._token_ids, texts))
        ngrams = learn_ngrams(sequences, longest, count, first_id=self._token_count)
        return Tokenizer(replace(self.config, ngrams=ngrams))

    def tokens(self, text: str) -> list[str]:
        """The spelling of each token that the model reads, known or not."""
        return list(islice(self.all_tokens(text[: self.max_characters]), self.config.max_length))

    def all_tokens(self, text: str) -> Iterator[str]:
        """The spelling of every token, however long the text is."""
        return chain.from_iterable(map(self._chunk_tokens, self._chunks(text)))

    def encode(self, text: str) -> Ids:
        """[length] ids; with n-grams, [length, longest]."""
        ids = self._token_ids(text)
        return self.ngrams(ids) if self.step_shape else ids

    def all_ids(self, text: str) -> Iterator[int]:
        """The id of every token, however long the text is."""
        return chain.from_iterable(map(self._cached_ids, self._chunks(text)))

    def fits(self, text: str) -> bool:
        """Whether all of a text is read."""
        if len(text) > self.max_characters:
            return False
        is_short = text.isascii() and 2 * len(text) <= self.config.max_length
        return is_short or not any(islice(self.all_ids(text), self.config.max_length, None))

    def count_cut(self, texts: Iterable[str]) -> int:
        """How many of the texts are read only in part."""
        return sum(not self.fits(text) for text in texts)

    def _token_ids(self, text: str) -> Ids:
        ids = self.all_ids(text[: self.max_characters])
        return np.fromiter(islice(ids, self.config.max_length), np.int32)

    def _chunks(self, text: str) -> Iterable[str]:
        is_char = self.config.kind == "char"
        if not self.config.verbatim:
            return self.normalize(text) if is_char else text.split(" ")
        # Lazily, since the text may be a whole corpus.
        pattern = _CHARACTER_CHUNK if is_char else _WORD_CHUNK
        return map(re.Match.group, pattern.finditer(text.replace("\r\n", "\n")))

    def _words(self, chunk: str) -> list[str]:
        if self.config.kind == "char":
            return list(self.normalize(chunk) if self.config.verbatim else chunk)
        text = self.normalize(f" {chunk}" if self.config.verbatim and chunk != "\n" else chunk)
        for pattern, new in self._rewrites:
            text = pattern.sub(new, text)
        return list(filter(None, text.split(CUT)))

    def _chunk_tokens(self, chunk: str) -> list[str]:
        words = self._words(chunk)
        if self.config.kind != "subword":
            return words
        return [piece for word in words for piece in subwords.cut(word, self.ids)]

    def _chunk_ids(self, chunk: str) -> list[int]:
        return [self.ids.get(token, UNKNOWN) for token in self._chunk_tokens(chunk)]


def _replacement(template: str) -> Callable[[re.Match[str]], str] | str:
    """Python 3.11 spends longer on filling in a template than on finding a word."""
    before, group, after = template.partition(r"\1")
    return (lambda match: f"{before}{match[1] or ''}{after}") if group else template
