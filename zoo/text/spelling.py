"""From a verbatim tokenizer's ids back to text."""

from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import SPECIAL_COUNT


def spellings(tokenizer: Tokenizer) -> list[str]:
    """What to write for each id, followed by what to write for each where no space is due.

    None is due at the start of a line, where the tokenizer put one in, or after a prompt's own.
    """
    tokens = [""] * SPECIAL_COUNT + tokenizer.config.vocabulary
    if tokenizer.config.kind == "char":
        return tokens * 2
    return tokens + [token.removeprefix(" ") for token in tokens]
