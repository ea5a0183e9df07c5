import pytest

from zoo.data.schemes import recognise, spans

SPANS = [(0, 2, "X"), (2, 3, "X"), (4, 5, "Y"), (5, 8, "X")]
WRITTEN = {
    "I-X I-X B-X O I-Y I-X I-X I-X": "IOB1",
    "B-X I-X B-X O B-Y B-X I-X I-X": "BIO",
    "B_X I_X B_X O B_Y B_X I_X I_X": "BIO",
    "B-X E-X S-X O S-Y B-X I-X E-X": "BIOES",
    "B-X L-X U-X O U-Y B-X I-X L-X": "BIOES",
    "B-X E-X S-X O S-Y B-X M-X E-X": "BIOES",
}


@pytest.mark.parametrize(("tags", "scheme"), WRITTEN.items())
def test_each_scheme_is_recognised_and_marks_the_same_spans(tags, scheme):
    assert (recognise([tags.split()]), spans(tags.split())) == (scheme, SPANS)


@pytest.mark.parametrize(
    ("tags", "scheme"),
    [
        ("IN BEZ O INTJ", "plain"),
        ("S M L", "plain"),
        ("0 1", "plain"),
        ("B I O", "BIO"),
        ("B M E S", "BIOES"),
        ("I-X O I-Y", "IOB1"),
        ("B-X O B-X O I-X", "BIO"),
    ],
)
def test_only_span_tags_are_taken_for_span_tags(tags, scheme):
    assert recognise([tags.split()]) == scheme


def test_a_stray_tag_opens_a_span_as_in_the_conll_scorer():
    tags = ["O", "I-X", "B-X", "I-Y", "E-Y", "E-Y", "I-creative-work"]
    expected = [(1, 2, "X"), (2, 3, "X"), (3, 5, "Y"), (5, 6, "Y"), (6, 7, "creative-work")]
    assert spans(tags) == expected
