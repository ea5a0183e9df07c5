import numpy as np
import pytest

from benchmarks.kneser_ney import log_probabilities


def test_each_order_is_a_distribution_over_the_vocabulary():
    train = np.random.default_rng(0).zipf(1.5, 2000) % 11
    for context in ([1, 1, 2], [10, 9, 11], [3]):
        chances = [
            [np.exp(model[-1]) for model in log_probabilities(train, [*context, token], 12, 4)]
            for token in range(12)
        ]
        assert np.sum(chances, axis=0) == pytest.approx([1] * 4)


def test_a_bigram_worked_by_hand():
    # 0 1 0 1 2 1: token 1 has followed two different tokens, and 0 and 2 one each.
    [_, [found]] = log_probabilities([0, 1, 0, 1, 2, 1], [0, 1], 3, order=2)
    # The counts of counts give D1 = 1/2 below and 3/5 on top; D2 falls back to 3/4.
    continuation = (2 - 3 / 4) / 4 + (1 / 2 + 1 / 2 + 3 / 4) / 4 / 3
    assert np.exp(found) == pytest.approx((2 - 3 / 4) / 2 + (3 / 4) / 2 * continuation)
