import keras
import numpy as np
import pytest
from keras import ops

from tests.support import (
    assert_close,
    gradients,
    log_softmax,
    make_cell,
    mask_of,
    normal,
    randomize,
)
from zoo.layers import Attention, EncoderDecoder, Stacked

KINDS = ["none", "dot", "additive"]


def normed(rows):
    return (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5)


def network(attention, **kwargs):
    encoder = Stacked(make_cell("gru"), bidirectional=True, skip="dense")
    layer = EncoderDecoder(encoder, Stacked(make_cell("lstm", 5), 2, **kwargs), attention)
    layer.build((None, None, 6), (None, None, 3))
    return randomize(layer)


@pytest.mark.backends
@pytest.mark.parametrize("kind", KINDS)
def test_attention_follows_its_equations_and_ignores_padding(kind):
    queries, source, mask = normal(3, 2, 4), normal(3, 5, 6, seed=1), mask_of([5, 2, 0], 5)
    layer = Attention(kind)
    layer.build(queries.shape, source.shape)
    w = {weight.name: weight.numpy() for weight in randomize(layer).weights}
    outputs, weights = layer(queries, np.where(mask[..., None], source, np.nan), source_mask=mask)
    for row, length in enumerate([5, 2, 0]):
        h, m = queries[row], source[row, :length]
        scores = np.zeros((2, length))
        if kind != "none":
            q = normed(h @ w["query_kernel"]) * w["gains"][0]
            k = normed(m @ w["key_kernel"]) * w["gains"][1]
            scores = q @ k.T / np.sqrt(q.shape[1])
        if kind == "additive":
            scores = np.tanh(q[:, None] + k) @ w["score_kernel"][:, 0]
        a = np.exp(log_softmax(scores))
        assert_close(weights[row], np.pad(a, ((0, 0), (0, 5 - length))))
        assert_close(outputs[row], h + np.tanh(h @ w["kernel"] + a @ m @ w["value_kernel"]))


@pytest.mark.parametrize("attention", KINDS)
def test_frames_give_the_same_values_and_gradients_alone_and_padded(attention):
    layer, frames, inputs = network(attention), normal(2, 6, 6), normal(2, 4, 3, seed=1)
    source_mask, inputs_mask = mask_of([3, 0], 6), mask_of([2, 0], 4)
    frames[~source_mask] = inputs[~inputs_mask] = np.nan

    def total(*arguments, training):
        def run():
            return ops.sum(ops.sin(layer(*arguments, training=training)))

        value, (_, slopes) = gradients(layer, run, compiled=False)
        return value, slopes

    padded = total(frames, inputs, source_mask, inputs_mask, training=True)
    assert_close(padded, total(frames[:1, :3], inputs[:1, :2], training=False), 1e-4)


def test_the_decoder_sees_the_source_and_no_later_input():
    layer, frames, inputs = network("dot"), normal(1, 6, 6), normal(1, 4, 3, seed=1)
    outputs = np.array(layer(frames, inputs))
    assert_close(layer(frames, inputs[:, :2]), outputs[:, :2])
    assert np.abs(layer(-frames, inputs) - outputs).min() > 0


def test_without_attention_only_the_sentence_vector_reaches_the_decoder():
    memories, _ = network("none").encode(ops.array(normal(2, 6, 6)), ops.ones((2, 6), "bool"))
    assert [tuple(memory.values.shape) for memory in memories] == [(2, 1, 5)] * 2


@pytest.mark.backends
def test_it_trains_on_frames_in_stock_fit_and_survives_a_keras_file():
    frames, inputs = keras.Input((None, 6)), keras.Input((None, 3))
    model = keras.Model([frames, inputs], network("dot", dropout=0.1)(frames, inputs))
    x = [normal(8, 5, 6), normal(8, 2, 3, seed=1)]
    model.compile(keras.optimizers.SGD(0.5), "mse")
    losses = model.fit(x, np.zeros((8, 2, 5)), epochs=8, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    model.save("model.keras")
    assert_close(keras.saving.load_model("model.keras")(x), model(x))
