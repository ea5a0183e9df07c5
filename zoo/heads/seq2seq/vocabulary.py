"""The tokenizers of sources and targets, and what their texts suggest. Imports no framework."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from zoo.errors import InputError
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import END
from zoo.types import BleuTokens, Ids, TokenKind

MOST_WORDS = 30_000
_LONGEST_USUAL_WORD = 12


def suggested_tokens(texts: Sequence[str]) -> TokenKind:
    """Characters for texts that are mostly single, different words, else subwords."""
    distinct = set(texts)
    are_words = sum(" " not in text for text in distinct) > 0.8 * len(distinct)
    return "char" if are_words and len(distinct) > len(texts) / 10 else "subword"


def suggested_vocab_size(kind: TokenKind, texts: Sequence[str]) -> int:
    """For subwords, few enough for each to be seen often, with room for every character."""
    if kind != "subword":
        return MOST_WORDS
    return max(min(sum(map(len, texts)) // 400, 8_000), 2 * len(set().union(*texts)) + 200)


def uses_both_cases(texts: Sequence[str]) -> bool:
    """Whether case can mean something: a word list in capitals should answer lower case too."""
    has_upper = sum(text != text.lower() for text in texts)
    has_lower = sum(text != text.upper() for text in texts)
    return min(has_upper, has_lower) > len(texts) / 100


def suggested_bleu_tokens(kind: TokenKind, texts: Sequence[str]) -> BleuTokens:
    """Characters where spaces do not divide a text, as in single words or Chinese."""
    words = sum(len(text.split()) for text in texts)
    is_unspaced = sum(map(len, texts)) > _LONGEST_USUAL_WORD * words
    if is_unspaced or (kind == "char" and suggested_tokens(texts) == "char"):
        return "char"
    return "none" if kind == "space" else "13a"


def with_target(source: Tokenizer, target: Tokenizer) -> Tokenizer:
    """The source's tokenizer, which stores the target's too."""
    return Tokenizer(replace(source.config, target=target.config))


def require_fit(tokenizer: Tokenizer, text: str) -> None:
    """Refuses a text that is too long, since cutting it would lose meaning."""
    if not tokenizer.fits(text):
        raise InputError(
            f"the text that begins {text[:30]!r} has more than {tokenizer.config.max_length:,} "
            "tokens; split it into sentences, or train with a higher --max-length"
        )


def whole_ids(tokenizer: Tokenizer, text: str) -> Ids:
    """The ids of a text, which must fit."""
    require_fit(tokenizer, text)
    return tokenizer.encode(text)


def target_ids(tokenizer: Tokenizer, text: str) -> Ids:
    """`whole_ids`, and then `END`."""
    return np.append(whole_ids(tokenizer, text), np.int32(END))
