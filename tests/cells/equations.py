"""Each cell's equations in NumPy, written from the papers and sharing no code with the cells."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def norm(x, gain):
    if gain is None:
        return x
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain


def wx(w, x):
    return norm(x @ w["kernel"], w.get("input_gain"))


def uh(w, h, layer=0):
    return norm(h @ w[f"recurrent_kernel_{layer}"], w.get(f"recurrent_gain_{layer}"))


def rnn(w, x, h):
    return [np.tanh(wx(w, x) + uh(w, h) + w["bias"])]


def residual(w, x, h):
    return [h + sigmoid(w["rate"]) * (rnn(w, x, h)[0] - h)]


def lstm(w, x, h, c):
    *i, f, g, o = np.hsplit(wx(w, x) + uh(w, h) + w["bias"], w["bias"].size // h.shape[1])
    c = sigmoid(f) * c + (sigmoid(i[0]) if i else 1 - sigmoid(f)) * np.tanh(g)
    return [sigmoid(o) * np.tanh(norm(c, w.get("memory_gain")) + w.get("memory_bias", 0)), c]


def gru(w, x, h):
    xz, xr, xn = np.hsplit(wx(w, x) + w["bias"][0], 3)
    hz, hr, hn = np.hsplit(uh(w, h) + w["bias"][1], 3)
    z, r = sigmoid(xz + hz), sigmoid(xr + hr)
    return [z * h + (1 - z) * np.tanh(xn + r * hn)]


def gru_without_reset(w, x, h):
    z, n = np.hsplit(wx(w, x) + uh(w, h) + w["bias"], 2)
    return [sigmoid(z) * h + (1 - sigmoid(z)) * np.tanh(n)]


def highway(w, x, h):
    for layer, bias in enumerate(np.atleast_2d(w["bias"])):
        t, n = np.hsplit((wx(w, x) if layer == 0 else 0) + uh(w, h, layer) + bias, 2)
        h = sigmoid(t) * np.tanh(n) + (1 - sigmoid(t)) * h
    return [h]


def mingru(w, x, h):
    z, n = np.hsplit(wx(w, x) + w["bias"], 2)
    return [(1 - sigmoid(z)) * h + sigmoid(z) * n]


STEPS = {
    "rnn": rnn,
    "residual": residual,
    "lstm": lstm,
    "lstm-coupled": lstm,
    "gru": gru,
    "gru-no-reset": gru_without_reset,
    "highway": highway,
    "highway-1": highway,
    "mingru": mingru,
}


def unroll(name, cell, inputs, state, zoneout=0.0):
    """[batch, time, features] inputs to every output and the final state, in float64."""
    weights = {weight.name: weight.numpy().astype("float64") for weight in cell.weights}
    outputs = []
    for x in inputs.transpose(1, 0, 2):
        new = STEPS[name](weights, x, *state)
        state = [zoneout * a + (1 - zoneout) * b for a, b in zip(state, new, strict=True)]
        outputs.append(state[0])
    return np.stack(outputs, axis=1), state
