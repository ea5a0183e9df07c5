import gzip
from pathlib import Path

import pytest

from zoo import InputError
from zoo.text.tokenizer import Tokenizer
from zoo.text.vectors import read_vectors

GLOVE = "The 1 2\nthe 9 9\n. . . 8 8\nfilm 3 4\nu.s. 8 8\ncafé 5 6\nlate 8 8\nplot 7 0.5\n"


def read(content, name="vectors.txt", vocab_size=7):
    Path(name).write_bytes(content)
    tokenizer = Tokenizer.learn(["plot film plot odd"], "word", vocab_size, 10)
    tokenizer, vectors = read_vectors(Path(name), tokenizer, vocab_size)
    return {t: vectors[i].tolist() if i in vectors else None for t, i in tokenizer.ids.items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("glove.txt.gz", gzip.compress(GLOVE.encode(), mtime=0)),
        ("word2vec.vec", ("8 2\n" + GLOVE).replace("\n", " \r\n").encode("utf-8-sig")),
    ],
)
def test_known_words_get_vectors_and_the_first_others_fill_the_vocabulary(name, content):
    expected = {"plot": [7, 0.5], "film": [3, 4], "odd": None, "the": [1, 2], "café": [5, 6]}
    assert read(content, name) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"film 1 2 3\nplot 1 2\n", "line 2"),
        (b"film 1 2\nplot 1 2 3\n", "line 2"),
        (b"film 1 x\n", "line 1"),
        (b"film 1 nan\n", "line 1"),
        (b"2 3\nfilm \x00\x80\xff", "not UTF-8"),
        (b"", "no vector"),
    ],
)
def test_other_files_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(content)
