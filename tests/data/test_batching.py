import numpy as np

from zoo.data.batching import TOKENS_PER_BATCH, inference_batches, training_batches


def test_an_epoch_has_every_example_once_with_little_padding():
    random = np.random.default_rng(0)
    lengths = random.integers(1, 200, 5_001)
    batches = training_batches(lengths, 32, random)
    assert len(batches) == 157
    assert sorted(np.concatenate(batches)) == list(range(5_001))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.05 * lengths.sum()
    again = training_batches(lengths, 32, random)
    assert not {frozenset(rows) for rows in batches} & {frozenset(rows) for rows in again}


def test_one_long_text_does_not_pad_many_short_ones():
    lengths = np.array([5] * 500 + [50_000] + [0] * 3)
    batches = list(inference_batches(lengths))
    assert sorted(np.concatenate(batches)) == list(range(504))
    for rows in batches:
        assert len(rows) == 1 or len(rows) * lengths[rows].max() <= TOKENS_PER_BATCH


def test_inference_pads_little_even_with_a_long_tail_of_lengths():
    lengths = np.random.default_rng(0).lognormal(3, 0.7, 5_000).astype(int)
    slots = sum(len(rows) * lengths[rows].max() for rows in inference_batches(lengths))
    assert slots < 1.2 * lengths.sum()
