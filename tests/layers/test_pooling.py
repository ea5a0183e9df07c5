from typing import get_args

import numpy as np
import pytest
from keras import ops

from tests.support import assert_close, gradients, normal, randomize
from zoo.layers import Pooling
from zoo.types import PoolingKind

pytestmark = pytest.mark.backends

MASK = np.array([[1, 1, 1], [1, 1, 0], [0, 1, 0], [0, 0, 0]], bool)
# All negative, so that a padded zero would win a careless maximum.
INPUTS = np.where(MASK[..., None], -1 - np.abs(normal(4, 3, 2)), np.nan)


def pooled(layer, steps):
    if layer.kind == "attention":
        weights = np.exp(steps @ layer.query.numpy())
        return weights @ steps / weights.sum()
    parts = {"last": steps[-1], "mean": steps.mean(0), "max": steps.max(0)}
    return parts.get(layer.kind, np.concatenate(list(parts.values())))


@pytest.mark.parametrize("kind", get_args(PoolingKind))
def test_pools_real_steps_only(kind):
    layer = randomize(Pooling(kind), 2)
    rows = [pooled(layer, INPUTS[row][MASK[row]]) for row in range(3)]
    expected = np.stack([*rows, np.zeros_like(rows[0])])
    assert_close(layer(INPUTS, mask=MASK), expected)
    assert layer.compute_output_shape(INPUTS.shape) == expected.shape


@pytest.mark.parametrize("kind", get_args(PoolingKind))
def test_gradients_are_finite_and_skip_padding(kind):
    layer = randomize(Pooling(kind), 2)
    _, ([of_inputs], of_weights) = gradients(
        layer, lambda inputs: ops.sum(layer(inputs, mask=ops.array(MASK))), INPUTS
    )
    assert all(np.isfinite(gradient).all() for gradient in [of_inputs, *of_weights])
    assert not np.asarray(of_inputs)[~MASK].any()
    assert np.asarray(of_inputs)[MASK].any()
