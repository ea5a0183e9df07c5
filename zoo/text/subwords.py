"""Learning word pieces, and cutting words into them."""

import io
import tempfile
from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path

from zoo.text.vocabulary import most_frequent

WORD_START = " "
"""Begins a word, unless a verbatim tokenizer found the word joined to the one before."""

MAX_PIECE_LENGTH = 16
_MAX_WORD_TYPES = 200_000
_SENTENCEPIECE_START = "▁"


def learn_pieces(words: Counter[str], size: int) -> list[str]:
    """At most `size` pieces, by byte-pair encoding of the characters of the most frequent words."""
    import sentencepiece

    chars: Counter[str] = Counter()
    for word, count in words.items():
        for char in word.removeprefix(WORD_START).replace(_SENTENCEPIECE_START, ""):
            chars[char] += count
    # Characters take at most half of the room, so that a large script leaves some for merges.
    alphabet = most_frequent(chars, size // 2)
    # Control characters merge with nothing, and would break the table that sentencepiece reads.
    spellable = {WORD_START, *(char for char in alphabet if char > " ")}.issuperset
    common = [word for word in most_frequent(words, _MAX_WORD_TYPES) if spellable(word)]
    if size <= 1 + len(alphabet) or not any(len(word) > 1 for word in common):
        return [WORD_START, *alphabet][:size]
    model = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder, "counts.tsv")
        rows = (f"{word}\t{words[word]}\n" for word in common)
        counts.write_bytes("".join(rows).encode())
        sentencepiece.SentencePieceTrainer.train(
            input=str(counts),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=size + 1,
            hard_vocab_limit=False,
            character_coverage=1.0,
            max_sentencepiece_length=MAX_PIECE_LENGTH,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            split_by_unicode_script=False,
            bos_id=-1,
            eos_id=-1,
            minloglevel=2,
        )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = (learned.id_to_piece(index) for index in range(1, len(learned)))
    merges = (piece.replace(_SENTENCEPIECE_START, WORD_START) for piece in pieces)
    return list(dict.fromkeys([WORD_START, *alphabet, *merges]))[:size]


def cut(word: str, pieces: Container[str]) -> Iterator[str]:
    """Takes the longest known piece again and again; an unknown character stands alone."""
    rest = word
    while rest:
        prefixes = (rest[:length] for length in range(min(len(rest), MAX_PIECE_LENGTH), 1, -1))
        piece = next((prefix for prefix in prefixes if prefix in pieces), rest[0])
        yield piece
        rest = rest[len(piece) :]
