import gzip
import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import sightings
from zoo import InputError
from zoo.data.restoration import restoration_examples, restored
from zoo.data.tagged import read_tagged
from zoo.options import TaggedOptions

TOKENS, TAGS = [["#hi", "Zoë", "#"], ["007", "NA"]], [["O", "B-PÉR", "O"], ["O", "B-X"]]
COLUMNS = "#hi N O\nZoë N B-PÉR\n# S O\n\n007 C O\nNA N B-X\n"
NUMBERED = (
    "# text = a b c\n1\t#hi\tO\t-\n2\tZoë\tB-PÉR\t-\n3\t#\tO\t-\n\n1\t007\tO\t-\n2\tNA\tB-X\t-"
)
JSONL = "\n".join(json.dumps({"tokens": a, "tags": b}) for a, b in zip(TOKENS, TAGS, strict=True))
CONLLU = """\
# text = I don't, 1 000
1	I	I	PRON	PRP	_	2	nsubj	_	_
2-3	don't	_	_	_	_	_	_	_	_
2	do	do	AUX	VBP	_	0	root	_	_
3	n't	not	PART	RB	_	2	advmod	_	_
3.1	know	know	VERB	VB	_	_	_	_	_
4	1 000	1 000	NUM	CD	_	2	obj	_	_

# sent_id = 2
1	#	#	SYM	NN	_	0	root	_	_
"""


def read(content, name="data.txt", known=(), **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_tagged(name, TaggedOptions(**options), known)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean", COLUMNS),
        ("tabs.tsv", COLUMNS.replace(" ", "\t")),
        ("aligned", COLUMNS.replace(" ", " \t\t").replace("\n", " \n")),
        ("windows", COLUMNS.replace("\n", "\r\n").encode("utf-8-sig")),
        ("old-mac", COLUMNS.replace("\n", "\r")),
        ("blank-lines", "\n\n" + COLUMNS.replace("\n\n", "\n\t\n \n") + "\n\n"),
        ("documents", "-DOCSTART- -X- O\n\n" + COLUMNS.replace("\n\n", "\n-DOCSTART-\n")),
        ("header", "Word POS Tag\n" + COLUMNS),
        ("decomposed-tags", COLUMNS.replace("É", unicodedata.normalize("NFD", "É"))),
        ("all-quoted", re.sub(r"[^ \n]+", r'"\g<0>"', COLUMNS).replace(" ", "\t")),
        ("tags-first", re.sub(r"(.+) . (.+)", r"\2 \1", COLUMNS)),
        ("zipped.gz", gzip.compress(COLUMNS.encode(), mtime=0)),
        ("numbered", NUMBERED),
        ("numbered-without-blanks", NUMBERED.replace("\n\n", "\n")),
        ("data.jsonl", JSONL),
        ("json.txt", JSONL.replace('"tags"', '"ner_tags"') + '\n\n{"tokens": [], "tags": []}'),
    ],
)
def test_every_form_of_a_file_gives_the_same_sentences(name, content):
    data = read(content, name)
    assert (data.tokens, data.tags) == (TOKENS, TAGS)


def test_conllu_gives_words_and_their_upos():
    data = read(CONLLU)
    assert data.tokens == [["I", "do", "n't", "1 000"], ["#"]]
    assert data.tags == [["PRON", "AUX", "PART", "NUM"], ["SYM"]]


@pytest.mark.parametrize(
    "choice", [{"tag_column": "XPOS"}, {"tag_column": "5"}, {"known": ["PRP", "VBP", "RB"]}]
)
def test_another_column_is_chosen_by_name_number_or_a_models_tags(choice):
    data = read(CONLLU, **choice)
    assert (data.tags[0], data.conllu_column) == (["PRP", "VBP", "RB", "CD"], "xpos")


def test_tokens_may_be_numbers_spaces_or_quotes():
    assert read('"\tO\n""""\tO\n"hi"\tO\n""\tO\n').tokens == [['"', '"', '"hi"', '""']]
    assert read("1 A X\n5 A Y\n9 A X\n").tokens == [["1", "5", "9"]]
    assert read("가\tO\n \tO\nNew York\tB-X\n").tokens == [["가", " ", "New York"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a O\nb O\nNew York B-X\n", {}, "data.txt: line 3 has 3 fields where most have 2"),
        ("a\tO\nb\tO\nc\t\n", {}, "line 3 has 1 fields"),
        ("a\nb\n", {}, "no column of tags"),
        ("token\ttag\n\tO\n\tO\n", {}, "no column of tags"),
        ("\n", {}, "no tagged sentence"),
        (CONLLU + "oops\n", {}, "line 11 starts with neither"),
        (CONLLU, {"tag_column": "ner"}, "no column 'ner'"),
        (COLUMNS, {"tag_column": "1"}, "holds the tokens"),
        (COLUMNS, {"known": ["NOUN"]}, "but the model's are 'NOUN'"),
        ('{"tokens": ["a"], "tags": []}', {}, "line 1: 1 tokens have 0 tags"),
        ('{"tokens": ["a"], "tags": [null]}', {}, "token 1 has no tag"),
        ('{"tokens": "a b", "tags": ["O"]}', {}, 'no list "tokens"'),
        ("a O\n" * 100_001, {}, "over 100,000 tokens"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_file_is_refused_by_its_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_slip_among_span_tags_is_refused_unless_the_scheme_is_plain():
    data = read("a B-X\nb O\n\nc 0\n")
    with pytest.raises(InputError, match=r"line 4: .* the tag '0'"):
        data.scheme()
    assert data.scheme("plain") == "plain"


@given(
    st.lists(st.sampled_from([*'12-.#_ \t\n\n\r\ufeffO{}[]"', "word\ttag\n", '{"tokens":'])).map(
        "".join
    )
)
def test_no_file_gives_a_traceback(tmp_path_factory, content):
    try:
        data = read(content, tmp_path_factory.getbasetemp() / "fuzz")
    except InputError:
        return
    assert list(map(len, data.tokens)) == list(map(len, data.tags))


def test_holding_out_keeps_copies_together_and_every_tag_in_training():
    rare = [([f"w{index}"], [f"B-{index}"]) for index in range(20)]
    train, valid = read_tagged(sightings(90) * 2 + rare, TaggedOptions()).hold_out(0.2, seed=0)
    assert (len(train), len(valid)) == (160, 40)
    assert not any(sentence in train.tokens for sentence in valid.tokens)
    assert all(tags in train.tags for _, tags in rare)


def test_restoration_tags_describe_the_text():
    text = '"Well," said Zoë; it\'s a 3.5-star (or WORSE) film!\nAm I right?!'
    data = restoration_examples([text], "a review")
    assert data.tokens[0] == ["well", "said", "zoë", "it's", "a", "3.5-star", "or", "worse", "film"]
    assert list(map(restored, data.tokens, data.tags)) == [
        "Well, said Zoë, it's a 3.5-star or WORSE film.",
        "Am I right?",
    ]
