import csv
import gzip
import io
import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from zoo import InputError
from zoo.data.labelled import Labelled, read_labelled
from zoo.data.reviews import imdb_reviews
from zoo.options import TableOptions

PAIRS = [
    ('He said "no", twice; then left', "bad"),
    ("NA", "good"),
    ("007", "bad"),
    ("정말\u2028좋다\u0085é", "good"),
    ("two\nlines", "good"),
]


def read(content, name="data.csv", classes=(), **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    data = read_labelled(name, TableOptions(**options), classes)
    return list(zip(data.texts, data.labels, strict=True))


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


CLEAN = table([("text", "label"), *PAIRS])
FILES = {
    "clean.csv": CLEAN,
    "marked.csv": "\ufeff" + CLEAN,
    "zipped.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "titled.csv": "Survey results\n\n,\n" + CLEAN + "\n,\n",
    "semicolons.csv": table([(" Review ", "SENTIMENT"), *PAIRS], delimiter=";"),
    "tabs.txt": table([("id", "document", "label"), *((7, *p) for p in PAIRS)], delimiter="\t"),
    "no-header.csv": table(PAIRS),
    "label-first.tsv": table([pair[::-1] for pair in PAIRS], delimiter="\t"),
    "own-names.csv": table([("리뷰", "평가"), *PAIRS]),
    "trailing-commas.csv": table([(*row, "", "") for row in [("text", "label"), *PAIRS]]),
    "objects.jsonl": lines({"id": 1, "label": label, "text": text} for text, label in PAIRS),
    "lists.jsonl": lines(PAIRS),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_same_examples_however_it_was_saved(name):
    assert read(FILES[name], name) == PAIRS


@pytest.mark.parametrize(
    ("header", "text", "label"),
    [(True, "B", "c"), (True, "2", "c"), (True, "2", "3"), (False, "2", "3")],
)
def test_columns_by_name_or_number(header, text, label):
    rows = [("a", "b", "c")] * header + [("x", *pair) for pair in PAIRS]
    assert read(table(rows), text_column=text, label_column=label) == PAIRS


def test_a_first_row_is_kept_when_the_model_knows_its_label():
    assert read("lovely film,good\nawful,bad\n", classes=["bad", "good"])[0] == (
        "lovely film",
        "good",
    )


def test_a_leading_quote_swallows_no_rows_of_a_tsv():
    rows = [('"unclosed', "0"), ('"quoted" word', "1"), ("lone\rreturn", "0")]
    content = "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in rows)
    assert read(content, "data.tsv") == [(text.replace("\r", " "), y) for text, y in rows]


def test_a_tsv_with_two_readings_asks():
    content = 'text\tlabel\n"one\t0\ntwo"\t1\n'
    with pytest.raises(InputError, match=r"line 2 .* --quoted .* --no-quoted"):
        read(content, "data.tsv")
    assert read(content, "data.tsv", quoted=False) == [('"one', "0"), ('two"', "1")]
    assert read(content, "data.tsv", quoted=True) == [("one\t0\ntwo", "1")]


def test_empty_texts_stay_and_unlabelled_rows_are_counted():
    assert read("text,label\n,-1\nwhat,\nfine,1\n") == [("", "-1"), ("fine", "1")]
    assert "less 1 without a label" in read_labelled("data.csv", TableOptions()).origin


def test_na_means_no_label_only_among_numbers():
    assert read("text,label\na,0\nb,NaN\nc,#N/A\nd,1\n") == [("a", "0"), ("d", "1")]
    assert read("text,label\na,EU\nb,NA\nc,none\n") == [("a", "EU"), ("b", "NA"), ("c", "none")]


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [("", "12", "no text for the class '12'"), ("fine", "about 1", "'about 1' once among")],
)
def test_a_total_row_or_a_stray_word_is_not_a_class(text, label, message):
    with pytest.raises(InputError, match=message):
        Labelled(["bad", "good", text], ["0", "1", label], "").classes()


def test_another_encoding_must_be_named():
    content = "text,label\n좋다,1\n".encode("cp949")
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding="cp949") == [("좋다", "1")]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", CLEAN, {"text_column": "body"}, "no column 'body'.*'text', 'label'"),
        ("a.csv", CLEAN, {"label_column": "3"}, "no column '3'"),
        ("a.csv", "a,b,c\n1,2,3\n", {}, "--text-column and --label-column"),
        ("a.csv", "text,rating,class\nfine,5,a\n", {}, "--label-column"),
        ("a.csv", "id,label\n1,0\n2,1\n", {}, "--text-column"),
        ("a.csv", "text\nfine\n", {}, "--label-column"),
        ("a.csv", "text,label\ngood,1\nwell, then,0\n", {}, "line 3 has 3 fields"),
        ("a.csv", 'text,label\n"open,1\nfine,0\n', {}, "line 2 has a stray quote"),
        ("a.csv", "text,label\n", {}, "no labelled text"),
        ("a.csv", "", {}, "no labelled text"),
        ("a.csv", CLEAN, {"classes": ["0", "1"]}, "the model's are '0', '1'"),
        ("a.csv.gz", CLEAN, {}, "cannot be read"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": \n', {}, "line 2 is not a JSON object"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(name, content, options, message):
    with pytest.raises(InputError, match=f"(?=.*{name}).*{message}"):
        read(content, name, **options)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([*',\t;"\n\r []{}:1\0', "text", "label", '{"a":1,"b":2}'])).map(
        "".join
    ),
    st.sampled_from(["a.csv", "a.jsonl"]),
    st.sampled_from([None, "1", "2", "label"]),
)
def test_any_file_gives_examples_or_a_message(content, name, column):
    with suppress(InputError):
        assert all(label.strip() for _, label in read(content, name, label_column=column))


def test_a_folder_for_each_class():
    files = {"good/1.txt": "fine\r\n", "bad/old/2.txt": "poor", "bad/.DS_Store": "x", "README": "x"}
    for name, text in files.items():
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_text(text)
    data = read_labelled("data", TableOptions())
    assert (data.texts, data.labels) == (["poor", "fine"], ["bad", "good"])


def test_hold_out_is_stratified_seeded_and_keeps_copies_together():
    labels = ["common"] * 190 + ["rare"] * 9 + ["single"]
    data = Labelled([str(index) for index in range(200)] * 2, labels * 2, "")
    train, valid = data.hold_out(0.1, seed=1)
    assert Counter(valid.labels) == {"common": 38, "rare": 2}
    assert sorted(train.texts + valid.texts) == sorted(data.texts)
    assert not set(train.texts) & set(valid.texts)
    assert valid == data.hold_out(0.1, seed=1)[1] != data.hold_out(0.1, seed=2)[1]


def test_the_default_data_is_imdbs_balanced_training_half():
    data = imdb_reviews()
    assert Counter(data.labels) == {"negative": 12_500, "positive": 12_500}
    with_worst = Counter(y for x, y in zip(data.texts, data.labels, strict=True) if "worst" in x)
    assert with_worst["negative"] > 5 * with_worst["positive"]
