"""Where words end: regular expressions that mean the same to Python and to TensorFlow's RE2."""

from zoo.text.characters import Characters, character_class
from zoo.types import TokenKind

MAX_WORD_LENGTH = 64
"""A longer run of letters is read as several words."""

CUT = "\u2000"
"""Marks the end of a word. Normalised text never holds it, since it decomposes."""


def rewrites(kind: TokenKind, verbatim: bool, characters: Characters) -> list[tuple[str, str]]:
    """Patterns and their replacements, which in turn put a `CUT` after each word.

    They apply to normalised text. If `verbatim`, each of its lines must start with one more space;
    a word then keeps the space before it, and other white space makes words of its own.
    """
    space, mark = character_class(characters.spaces), character_class(characters.marks)
    letter = character_class(characters.letters + characters.marks)
    letters, other = f"{letter}+(?:['’]{letter}+)*", f"[^ \\n{CUT}]"
    word = f"{other}+" if kind == "space" else f"{letters}|{other}{mark}*"
    ended = rf"\1{CUT}"
    if not verbatim:
        steps = [(space, CUT), (f"({word})", f" {ended}" if kind == "subword" else ended)]
    elif kind == "space":
        steps = [(f"(\\n)|{space}", r"\1 "), (f"( {word}|\\n)| ", ended)]
    else:
        steps = [(f"( ?(?:{word})|[ \\n])", ended)]
    return [*steps, (f"({other}{{{MAX_WORD_LENGTH}}})", ended)]
