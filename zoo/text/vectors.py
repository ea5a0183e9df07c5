"""Pretrained word vectors from GloVe and word2vec text files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zoo.data.files import open_text
from zoo.errors import InputError
from zoo.text.tokenizer import Tokenizer
from zoo.types import Floats


def read_vectors(
    path: Path, tokenizer: Tokenizer, vocab_size: int = 0
) -> tuple[Tokenizer, dict[int, Floats]]:
    """The tokenizer with the file's first words added up to `vocab_size`, and vectors by id.

    Such files list frequent words first, so of `the` and `The` the first to appear is kept.
    """
    vectors: dict[int, Floats] = {}
    added: dict[str, int] = {}
    for number, word, values in _entries(path):
        token = tokenizer.normalize(word)
        is_new = token not in tokenizer.ids and token not in added
        if (
            is_new
            and tokenizer.size + len(added) < vocab_size
            and tokenizer.tokens(word) == [token]
        ):
            added[token] = tokenizer.size + len(added)
        # A verbatim tokenizer knows a word with and without a space before it.
        for id_ in (added.get(token), tokenizer.ids.get(token), tokenizer.ids.get(f" {token}")):
            if token and id_ and id_ not in vectors:
                vectors[id_] = _parse(values, path, number)
    if not vectors:
        raise InputError(f"{path} has no vector for any token; check its language and --tokens")
    return tokenizer.extended(added), vectors


def _entries(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, word and unparsed values."""
    size = 0
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            fields = [field for field in line.rstrip().replace("\t", " ").split(" ") if field]
            is_header = not size and len(fields) == 2 and all(map(str.isdecimal, fields))
            if is_header or not fields:
                continue
            size = size or max(len(fields) - 1, 2)
            # A few of GloVe's words hold spaces, and some files have a vector for the space itself.
            word = fields[:-size]
            is_long = len(word) > 1 and re.fullmatch(r"-?\d[\d.e-]*", word[-1])
            if is_long or len(fields) < size + (not line[0].isspace()):
                raise _malformed(path, number)
            yield number, " ".join(word), fields[-size:]


def _parse(values: list[str], path: Path, number: int) -> Floats:
    try:
        return np.asarray_chkfinite(values, np.float32)
    except ValueError:
        raise _malformed(path, number) from None


def _malformed(path: Path, number: int) -> InputError:
    return InputError(
        f"{path}, line {number}: expected a word and as many numbers as on the other lines; "
        "--vectors takes GloVe or word2vec files in text format"
    )
