"""Fitting a new output layer to a pretrained encoder, before fine-tuning moves that.

Gradients from a random output layer would distort what the encoder knows (Kumar et al. 2022).
"""

import numpy as np
from numpy.typing import NDArray

from zoo.types import Floats, Ids

_PENALTY = 0.5
_BESIDE_TOPICS = 0.5
"""The spread of all other features together, where that of the topics is 1."""


def fit_output(features: Floats, targets: Ids, classes: int, topics: int) -> tuple[Floats, Floats]:
    """The kernel and bias of a logistic regression on [examples, width] features.

    The last `topics` of them are few and telling, and so are penalised less.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    mean, scales = features.mean(axis=0), np.ones(features.shape[1])
    split = len(scales) - topics
    for part, spread in ((slice(split), _BESIDE_TOPICS if topics else 1), (slice(split, None), 1)):
        scales[part] = spread / (np.sqrt(features[:, part].var(axis=0).sum()) + 1e-12)
    inputs = np.column_stack([(features - mean) * scales, np.ones(len(features))])
    wanted = np.eye(classes)[targets]

    def loss_and_slope(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = log_softmax(inputs @ flat.reshape(-1, classes), axis=1)
        slope = (inputs.T @ (np.exp(scores) - wanted)).ravel()
        return float(_PENALTY * flat @ flat / 2 - np.sum(scores * wanted)), slope + _PENALTY * flat

    start = np.zeros(inputs.shape[1] * classes)
    found = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B").x.reshape(-1, classes)
    kernel = found[:-1] * scales[:, None]
    return kernel.astype(np.float32), (found[-1] - mean @ kernel).astype(np.float32)
