import gzip
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo.data.corpus import Corpus, read_corpus
from zoo.data.reviews import imdb_reviews, imdb_text
from zoo.errors import InputError
from zoo.options import UTF8, TextTableOptions

TEXT = "Été, 한글.\n\n  second line\n"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("plain.txt", TEXT.encode(), UTF8),
        ("windows.txt", TEXT.replace("\n", "\r\n").encode("utf-8-sig"), UTF8),
        ("mac.txt", TEXT.replace("\n", "\r").encode(), UTF8),
        ("decomposed.txt", unicodedata.normalize("NFD", TEXT).encode(), UTF8),
        ("wide.txt", TEXT.encode("utf-16"), "utf-16"),
        ("packed.txt.gz", gzip.compress(TEXT.encode(), mtime=0), UTF8),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(name, content, encoding):
    Path(name).write_bytes(content)
    assert read_corpus(name, TextTableOptions(encoding=encoding)).texts == [TEXT]


def test_a_folder_gives_its_visible_files_in_order():
    files = {"b.txt": "2", "a/z.md": "1", "c.txt": "", ".git/x": "no", "Thumbs.db": "no"}
    for name, text in files.items():
        Path("books", name).parent.mkdir(parents=True, exist_ok=True)
        Path("books", name).write_text(text)
    assert read_corpus("books", TextTableOptions()).texts == ["1", "2"]


@pytest.mark.parametrize(
    ("content", "message"), [(b" \n", "is empty"), (b"caf\xe9", "not UTF-8"), (b"a", "too short")]
)
def test_an_unusable_file_is_named(content, message):
    Path("book.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"book.txt .*{message}"):
        read_corpus("book.txt", TextTableOptions()).hold_out(0.1)


@given(st.lists(st.text("abc", min_size=20, max_size=60).map(" b\n".join), min_size=3))
def test_the_end_is_held_out_and_nothing_is_lost(texts):
    kept, held = ("".join(part.texts) for part in Corpus(texts, "").hold_out(0.1))
    assert kept + held == "".join(texts)
    assert 0.04 <= len(held) / len(kept + held) <= 0.11


def test_the_cut_falls_between_lines_where_it_can():
    kept, held = Corpus(["one two three\n" * 95], "").hold_out(0.1)
    assert (kept.texts, held.texts) == (["one two three\n" * 86], ["one two three\n" * 9])


def test_the_default_text_has_both_classes_at_its_end_and_no_line_break_tags():
    reviews, texts = imdb_reviews(), imdb_text().texts
    labels = dict(zip(reviews.texts, reviews.labels, strict=True))
    assert len(texts) == 25_000
    assert {labels[text.replace("\n", "<br />")] for text in texts[-2:]} == set(reviews.labels)
    assert not any("<br />" in text for text in texts)
