"""Whatever is in a file, a reader gives examples or one line that names the file."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.data.test_tables import ROWS, parquet, workbook
from zoo import InputError
from zoo.data.corpus import read_corpus
from zoo.data.labelled import read_labelled
from zoo.data.pairs import read_pairs
from zoo.data.tagged import read_tagged
from zoo.data.text_column import TextColumn, text_or_tabbed_table
from zoo.options import FileOptions, PairOptions, TableOptions, TaggedOptions, TextTableOptions

PIECES = [
    *',;|\t\n\n\n\r "#_{}[]:\0\ufeff',
    "text",
    "label",
    "tokens",
    "tags",
    "source",
    "1",
    "1-2",
]
PIECES += ["B-X", "O", "é", "null", '"tokens"', '"text"', '"tags"', "\\ud83d", "-DOCSTART-"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
VALUES = st.recursive(
    st.none() | st.integers(-1, 2) | st.sampled_from(PIECES),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "label", "tokens", "tags"]), inner)
    ),
    max_leaves=6,
)
JSONL = st.lists(VALUES.map(json.dumps), max_size=4).map("\n".join)
quick = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


def texts_of(path):
    table = text_or_tabbed_table(Path(path), TextColumn(None), FileOptions())
    return table and list(table.texts())


READERS = [
    lambda path: read_labelled(path, TableOptions()).classes(),
    lambda path: read_tagged(path, TaggedOptions()).scheme(),
    lambda path: read_pairs(path, None, PairOptions()),
    lambda path: read_corpus(path, TextTableOptions()),
    texts_of,
]


def read_by_all(name, content):
    Path(name).write_bytes(content)
    for read in READERS:
        try:
            read(name)
        except InputError as error:
            assert name in str(error)


@pytest.mark.parametrize("name", ["in.csv", "in.tsv", "in.jsonl", "in.txt", "in.txt.gz"])
@quick
@given((TEXTS | JSONL).map(str.encode) | st.binary(max_size=20))
def test_no_text_file_gives_a_traceback(name, content):
    read_by_all(name, content)


@pytest.mark.parametrize(
    "make", [lambda: workbook(data=ROWS), lambda: parquet(text=list(dict(ROWS)), label=[0, 1] * 2)]
)
@settings(quick, max_examples=40)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_no_damaged_binary_file_gives_a_traceback(make, place, bits):
    content = bytearray(Path(name := make()).read_bytes())
    content[int(place * len(content))] ^= bits
    read_by_all(name, content)


@quick
@given(st.lists(TEXTS, min_size=1, max_size=5), st.sampled_from(",;\t"), st.booleans())
def test_what_a_spreadsheet_writes_is_read_back(texts, delimiter, has_labels):
    texts = ["a" + text.replace("\r", "") + "z" for text in texts]
    with Path("in.csv").open("w", newline="", encoding="utf-8-sig") as file:
        rows = [("text", "label"), *((text, 1) for text in texts)]
        csv.writer(file, delimiter=delimiter).writerows(row[: 1 + has_labels] for row in rows)
    try:
        assert texts_of("in.csv") == [text.replace("\n\ufeff", "\n") for text in texts]
    except InputError as error:
        assert "--quoted" in str(error)
