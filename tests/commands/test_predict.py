import csv
import json
from pathlib import Path

import pytest

from tests.data.test_tables import parquet, workbook
from tests.support import MODELS, python
from zoo import InputError
from zoo.commands import shared
from zoo.serving import folder

TEXTS = ["great, really", "NA", "007", "awful; awful"]


@pytest.fixture(scope="module")
def models():
    return {name: make() for name, make in MODELS.items()}


@pytest.fixture
def predict(models, zoo_command, monkeypatch):
    """The command on a model that is loaded already."""
    monkeypatch.setattr(shared, "load", lambda arguments: models[arguments.model])
    return lambda *arguments: zoo_command("predict", *arguments).decode().splitlines()


def written(path="out.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", 'id,Text\n1,"great, really"\n2,NA\n\n3,007\n4,awful; awful\n'),
        ("in.csv", 'Survey\n\nreview;stars\ngreat, really;5\nNA;1\n007;2\n"awful; awful";1\n'),
        ("in.csv", "Survey\n\ntext\ngreat, really\nNA\n007\nawful; awful\n"),
        ("in.csv", '"great, really"\r\nNA\r\n007\r\nawful; awful\r\n'),
        ("in.csv", 'opinion,no\r"great, really",1\rNA,2\r007,3\rawful; awful,4\r'),
        ("in.txt", "".join(f"bad\t{text}\n" for text in TEXTS)),
        ("in.jsonl", "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in TEXTS)),
    ],
)
def test_a_table_gets_the_answers_of_its_texts(predict, name, content):
    Path(name).write_bytes(content.encode())
    assert predict("sentiment", "--json", "--input", name) == predict("sentiment", "--json", *TEXTS)


@pytest.mark.parametrize("task", MODELS)
def test_every_task_writes_the_table_with_its_answers(predict, models, task):
    rows = [[str(number), text] for number, text in enumerate(TEXTS)]
    expected = [str(result) for result in models[task].predict(TEXTS)]
    for name in (parquet(id=range(4), text=TEXTS), workbook(data=[("id", "text"), *rows])):
        assert predict(task, "--input", name, "--out", "out.csv") == []
        header, *found = written()
        assert header == ["id", "text", *models[task].answer_columns]
        assert [row[:2] for row in found] == rows
        assert [row[2] for row in found] == expected
        assert {len(row) for row in found} == {len(header)}


def test_text_stays_text_in_a_spreadsheet(predict):
    texts = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", " =A1", "-1.5", "fine"]
    predict("sentiment", "--out", "out.csv", "--", *texts)
    assert [row[0] for row in written()[1:]] == [*(f"'{t}" for t in texts[:5]), *texts[5:]]
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbftext,prediction,")

    predict("sentiment", "--input", "out.csv", "--out", "again.csv")
    assert written("again.csv")[0].count("prediction") == 1


def test_text_stays_text_in_a_terminal(predict):
    assert "\x1b" not in "".join(predict("tagging", "--format", "tokens", "\x1b[2J"))


def test_a_tagger_takes_ready_tokens_from_a_table(predict):
    [line] = predict("tagging", "--json", "--input", parquet(id=[1], tokens=[["New York", "."]]))
    assert json.loads(line)["tokens"] == ["New York", "."]


def test_a_conll_file_gives_a_row_for_each_sentence(predict):
    Path("in.conll").write_text("we O\nmet O\n\nАнна B-PER\n\n", "utf-8")
    predict("tagging", "--input", "in.conll", "--out", "out.csv")
    assert [len(row[2].split()) for row in written()[1:]] == [2, 1]


def test_two_columns_of_text_are_not_guessed_between(predict):
    Path("in.csv").write_text("great,really\nawful,truly\n")
    with pytest.raises(InputError, match=r"in.csv: cannot tell the text column.*--text-column"):
        predict("sentiment", "--input", "in.csv")
    assert len(predict("sentiment", "--input", "in.csv", "--text-column", 2)) == 2


def test_a_header_that_could_be_a_text_is_asked_about(predict):
    Path("in.csv").write_text("Survey\ncomment\ngreat\n")
    with pytest.raises(InputError, match="line 2 may be a header or a text"):
        predict("sentiment", "--input", "in.csv")
    for column, count in (("comment", 1), (1, 3)):
        assert len(predict("sentiment", "--input", "in.csv", "--text-column", column)) == count


def test_a_fault_late_in_the_table_leaves_the_last_answers_whole(predict):
    Path("out.csv").write_text("earlier")
    Path("in.csv").write_text("id,text\n" + "1,fine\n" * 5_000 + '2,"open\n')
    with pytest.raises(InputError, match=r"^in.csv: line 5002 has a stray quote"):
        predict("sentiment", "--input", "in.csv", "--out", "out.csv")
    assert Path("out.csv").read_text() == "earlier"
    assert len(list(Path().iterdir())) == 2


def test_texts_that_are_cut_are_counted():
    folder.save(MODELS["sentiment"](max_length=3), Path("model"))
    run = python("-m", "zoo", "predict", "model", "a b c", "a b c d")
    assert run.stderr == "1 of the texts had to be cut to 3 tokens\n"
