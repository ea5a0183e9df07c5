"""What `python -m zoo predict` prints for each form of input."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.data.test_tagged import CONLLU
from tests.support import random_tagger
from zoo import InputError
from zoo.commands import shared

SENTENCES = [["#hi", "Zoë", "Mr."], ["we"]]


@pytest.fixture(scope="module")
def model():
    return random_tagger()


@pytest.fixture
def predict(model, monkeypatch, zoo_command):
    def run(content, *flags, name="input", encoding="utf-8"):
        Path(name).write_bytes(content.encode(encoding))
        monkeypatch.setattr(shared, "load", lambda _: model)
        return zoo_command("predict", "model", "--input", name, *flags).decode(encoding)

    return run


def tags_of(model, sentences):
    return [tag for result in model.predict(sentences) for tag in result.tags]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("start", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("", "utf-16")]
)
def test_a_conll_file_comes_back_with_only_its_tags_changed(model, predict, start, encoding, end):
    form = start + "-DOCSTART- O x\n\n#hi  {} x \nZoë {} x\n Mr. {} x\n \n\nwe {} x".replace(
        "\n", end
    )
    given = form.format("O", "O", "B-PER", "O")
    output = predict(given, *(["--encoding", encoding] * (encoding != "utf-8")), encoding=encoding)
    assert output == form.format(*tags_of(model, SENTENCES))


@pytest.mark.parametrize(
    ("given", "expected"),
    [("{}\n", "{}\t{}\n"), ("{} NN\n", "{} NN {}\n"), ("{}\tNN\t_\n", "{}\tNN\t{}\n")],
)
def test_no_other_annotation_is_overwritten(model, predict, given, expected):
    output = predict("".join(map(given.format, SENTENCES[0])), name="new.conll")
    assert output == "".join(map(expected.format, SENTENCES[0], tags_of(model, SENTENCES[:1])))


def test_conllu_keeps_its_comments_ranges_and_empty_nodes(model, predict, monkeypatch):
    with pytest.raises(InputError, match="choose one with --tag-column"):
        predict(CONLLU)
    expected = CONLLU
    tags = tags_of(model, [["I", "do", "n't", "1 000"], ["#"]])
    for old, new in zip(["PRP", "VBP", "RB", "CD", "NN"], tags, strict=True):
        expected = expected.replace(f"\t{old}\t", f"\t{new}\t")
    assert predict(CONLLU, "--tag-column", "xpos") == expected
    monkeypatch.setattr(model, "head", replace(model.head, conllu_column="xpos"))
    assert predict(CONLLU) == expected


@pytest.mark.parametrize(
    ("content", "flags", "tokens"),
    [
        ("don't go\n\nplan O\n", (), [["do", "n't", "go"], [], ["plan", "O"]]),
        ("a O\nb c d\ne\n", (), [["a", "O"], ["b", "c", "d"], ["e"]]),
        ("don't  go\n\n", ("--format", "tokens"), [["don't", "go"], []]),
        ('{"tokens": ["a b", 7]}\n', (), [["a b", "7"]]),
        ("a O\nb O\n\n\nc O\n\n", (), [["a", "b"], ["c"]]),
        ("a O\nb O\n", ("--format", "text"), [["a", "O"], ["b", "O"]]),
    ],
)
def test_json_gives_a_line_for_each_sentence(predict, content, flags, tokens):
    results = list(map(json.loads, predict(content, "--json", *flags).splitlines()))
    assert [result["tokens"] for result in results] == tokens
    assert all(list(result) == ["tokens", "tags", "confidences", "spans"] for result in results)
