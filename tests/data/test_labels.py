import pytest

from zoo.data.labels import UNSEEN, classes_of, label_ids


def test_spellings_of_a_label_are_one_class():
    labels = [
        "Good",
        " good",
        "good ",
        "Ｇｏｏｄ.",
        "GOOD",
        "GOOD",
        "１",
        "10",
        "2.0",
        "2",
        "-1",
        "007",
        "1.000",
        "1.000",
    ]
    assert classes_of(labels) == ["-1", "1", "2", "007", "10", "GOOD"]


@pytest.mark.parametrize(
    ("labels", "classes", "ids"),
    [
        (["B ", "a", "c"], ["a", "b"], [1, 0, UNSEEN]),
        (["1", "0.0"], ["negative", "positive"], [1, 0]),
        (["Pos", "neg"], ["0", "1"], [1, 0]),
        (["0", "1", "2"], ["negative", "positive"], [UNSEEN] * 3),
        (["0", "1"], ["ham", "spam"], [UNSEEN] * 2),
    ],
)
def test_labels_find_their_class(labels, classes, ids):
    assert label_ids(labels, classes).tolist() == ids
