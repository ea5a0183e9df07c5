"""Excel and Parquet give what the same table gives as text, for every task."""

import gzip
import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from zoo import InputError
from zoo.data import files
from zoo.data.corpus import read_corpus
from zoo.data.labelled import read_labelled
from zoo.data.pairs import read_pairs
from zoo.data.tagged import read_tagged
from zoo.options import PairOptions, TableOptions, TaggedOptions, TextTableOptions

ROWS = [("NA", "1"), ("007", "0"), ('=) two\nlines, "quoted"', "1"), ("영화", "0")]
SENTENCES = [(["Anna", ",", "007"], ["B-PER", "O", "O"]), (["New York"], ["B-LOC"])]


def workbook(name="in.xlsx", **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def parquet(metadata=None, **columns):
    pyarrow.parquet.write_table(pa.table(columns, metadata=metadata), "in.parquet")
    return "in.parquet"


def test_a_workbook_with_a_title_blank_rows_and_numbers():
    rows = [(None, text, float(label)) for text, label in ROWS]
    name = workbook(data=[("Survey",), (), (None, " Text", "LABEL"), *rows[:2], (), *rows[2:]])
    assert list(read_labelled(name, TableOptions())) == ROWS


def test_of_several_sheets_the_user_chooses():
    name = workbook(Notes=[("read me",)], Data=[("text", "label"), *ROWS])
    with pytest.raises(InputError, match="sheets 'Notes', 'Data'; choose one with --sheet"):
        read_labelled(name, TableOptions())
    assert list(read_labelled(name, TableOptions(sheet="data"))) == ROWS


def test_parquet_counts_rows_without_a_label():
    name = parquet(id=range(5), text=[*dict(ROWS), "unsure"], label=[1, 0, 1, 0, None])
    examples = read_labelled(name, TableOptions())
    assert list(examples) == ROWS
    assert examples.origin.endswith(
        "(text in column 'text', label in 'label'), less 1 without a label"
    )


def test_classes_that_parquet_stores_as_numbers_get_their_names():
    tags = {"feature": {"_type": "ClassLabel", "names": ["O", "B-PER", "B-LOC"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": {"ner_tags": tags}}})}
    name = parquet(metadata, tokens=[own for own, _ in SENTENCES], ner_tags=[[1, 0, 0], [2]])
    assert list(read_tagged(name, TaggedOptions())) == SENTENCES


def test_tagged_tokens_in_a_sheet_or_a_csv():
    first, second = (list(zip(*sentence, strict=True)) for sentence in SENTENCES)
    Path("in.csv").write_text('token,tag\nAnna,B-PER\n",",O\n007,O\n,\nNew York,B-LOC\n')
    Path("numbered.csv").write_text(
        "Corpus v2\n\nSentence #;Word;Tag\n1;Anna;B-PER\n;,;O\n1;007;O\n2;New York;B-LOC\n"
    )
    sheet = workbook(data=[("Corpus v2",), ("Token", "Tag"), *first, (), *second])
    for name in (
        "in.csv",
        "numbered.csv",
        sheet,
        workbook("bare.xlsx", data=[*first, (), *second]),
    ):
        assert list(read_tagged(name, TaggedOptions())) == SENTENCES


def test_pairs_in_a_sheet_or_nested_in_parquet():
    pairs = [("Go.", "Va !"), ("NA", "007")]
    nested = parquet(translation=[{"en": source, "fr": target} for source, target in pairs])
    for name in (nested, workbook(data=[("English", "French"), *pairs])):
        assert list(read_pairs(name, None, PairOptions())) == pairs


def test_a_language_model_reads_the_text_column_of_a_table():
    for name in (
        parquet(text=list(dict(ROWS))),
        workbook(data=[("label", "text"), *(row[::-1] for row in ROWS)]),
    ):
        assert read_corpus(name, TextTableOptions()).texts == list(dict(ROWS))
        assert read_corpus(name, TextTableOptions(), most=4).texts == ["NA", "00"]


@pytest.mark.parametrize("name", ["in.xlsx", "in.xls", "in.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_named(name):
    Path(name).write_text("text,label\n")
    with pytest.raises(InputError, match=f"^{name} cannot be read as"):
        read_labelled(name, TableOptions())


def test_the_line_of_a_wrong_encoding_is_named():
    Path("in.csv").write_bytes("text,label\n\ufffd,1\n".encode() + "café,0\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"^in.csv is not UTF-8 text at line 3;.*--encoding"):
        read_labelled("in.csv", TableOptions())


def test_size_counts_after_decompression(monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 100_000)
    Path("in.csv.gz").write_bytes(gzip.compress(b"good,1\n" * 20_000))
    with zipfile.ZipFile(workbook(data=ROWS), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", " " * 200_000)
    for name in ("in.csv.gz", "in.xlsx", parquet(text=["a" * 1_000] * 200, label=[0, 1] * 100)):
        assert Path(name).stat().st_size < 10_000
        with pytest.raises(InputError, match=f"^{name} holds over"):
            read_labelled(name, TableOptions())


def test_a_language_model_can_take_the_start_of_a_file_of_any_size(monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 1_000)
    Path("in.txt").write_text("ab\r\n" * 1_000)
    with pytest.raises(InputError, match="--train-characters"):
        read_corpus("in.txt", TextTableOptions())
    assert read_corpus("in.txt", TextTableOptions(), most=7).texts == ["ab\nab\na"]


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match="line 1 has over 20,000,000 characters"):
        read_labelled("/dev/zero", TableOptions())
