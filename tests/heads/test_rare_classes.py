import numpy as np

from zoo.heads.sentiment.rare_classes import bias_offsets

# The second class is never first, and falls short by 1, 2, 3, …
LOGITS = np.stack([np.arange(1.0, 21), np.zeros(20)], axis=1)
TARGETS = np.array([1, 0, 1] + [0] * 17)


def test_a_rare_class_is_predicted_as_often_as_it_occurs():
    assert bias_offsets(LOGITS, TARGETS, np.array([90, 10])).tolist() == [0, 2.5]


def test_other_classes_are_left_alone():
    assert not bias_offsets(LOGITS, TARGETS, np.array([60, 40])).any()
    assert not bias_offsets(-LOGITS, TARGETS, np.array([90, 10])).any()
    assert not bias_offsets(LOGITS, 0 * TARGETS, np.array([90, 10])).any()
