"""The benchmarks' networks from stock Keras layers, with explicit masks."""

import warnings

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from benchmarks.speed.harness import seconds
from zoo.cells import registry
from zoo.data.batching import inference_batches, pad
from zoo.text.lexicon import CASE, CASES, FIRST_CHARACTER, WORD

STOCK = {"rnn": layers.SimpleRNN, "gru": layers.GRU, "lstm": layers.LSTM}
KEY_SIZE = 64
warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask")  # all are explicit


def recurrent(shape, bidirectional, **options):
    if shape.cell in STOCK:
        layer = STOCK[shape.cell](shape.units, return_sequences=True, **options)
    else:
        cell = registry.find(shape.cell).load()(shape.units)
        layer = layers.RNN(cell, return_sequences=True, **options)
    return layers.Bidirectional(layer) if bidirectional else layer


def stack(shape, x, mask):
    for _ in range(shape.layers):
        x = recurrent(shape, shape.bidirectional)(x, mask=mask)
    return x


def inputs(*names):
    return {name: keras.Input((None,), dtype="int32", name=name) for name in names}


def sentiment(shape):
    ids = (given := inputs("ids"))["ids"]
    outputs = stack(shape, layers.Embedding(shape.vocabulary, shape.size)(ids), ids > 0)
    pooled = ops.max(ops.where((ids > 0)[..., None], outputs, -1e9), axis=1)
    return keras.Model(given, layers.Dense(shape.outputs)(pooled))


def tagging(shape):
    """It too spells out each distinct word of a batch once."""
    given = inputs("places", "features")
    features, mask = given["features"], given["places"] > 0
    letters = layers.Embedding(500, 16)(features[:, FIRST_CHARACTER:])
    spelled = ops.max(layers.Conv1D(104, 4, padding="same")(letters), axis=1)
    words = layers.Embedding(shape.vocabulary, shape.size)(features[:, WORD])
    words += layers.Embedding(CASES, shape.size)(features[:, CASE])
    words += layers.Dense(shape.size)(spelled)
    outputs = stack(shape, ops.take(words, given["places"], axis=0), mask)
    return keras.Model(given, layers.Dense(shape.outputs)(outputs))


def language_model(shape):
    given, table = inputs("ids"), layers.ReversibleEmbedding(shape.vocabulary, shape.size)
    outputs = layers.Dense(shape.size)(stack(shape, table(given["ids"]), None))
    return keras.Model(given, table(outputs, reverse=True))


def seq2seq(shape):
    def dense(units, x, **options):
        return layers.Dense(units, use_bias=False, **options)(x)

    given, units = inputs("source", "previous"), shape.units
    seen, mask = layers.Embedding(shape.vocabulary, units)(given["source"]), given["source"] > 0
    for _ in range(shape.layers):
        outputs = recurrent(shape, shape.bidirectional)(seen, mask=mask)
        seen = outputs + (seen if seen.shape == outputs.shape else dense(outputs.shape[-1], seen))
    table = layers.ReversibleEmbedding(shape.outputs, units)
    x = table(given["previous"])
    for _ in range(shape.layers):
        parts = range(1 + (shape.cell == "lstm"))
        state = [dense(units, seen[:, 0], activation="tanh") for _ in parts]
        x += recurrent(shape, False)(x, initial_state=state)
        attended = [dense(KEY_SIZE, x), dense(units, seen), dense(KEY_SIZE, seen)]
        x += ops.tanh(dense(units, x) + layers.Attention()(attended, mask=[None, mask]))
    return keras.Model(given, table(layers.LayerNormalization()(x), reverse=True))


NETWORKS = {network.__name__: network for network in (sentiment, tagging, language_model, seq2seq)}


def _use_threads(threads):
    tf.config.threading.set_intra_op_parallelism_threads(threads)


def training(setting, shape, batches):
    """One traced step with Keras's Adam, which saves the cost that `fit` has for each call."""
    _use_threads(setting[0])
    model, optimizer = NETWORKS[shape.task](shape), keras.optimizers.Adam(global_clipnorm=1.0)
    optimizer.build(model.trainable_weights)

    def step(given, targets):
        with tf.GradientTape() as tape:
            logits = model(given, training=True)
            loss = ops.mean(ops.sparse_categorical_crossentropy(targets, logits, from_logits=True))
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    pairs = [
        (
            {name: tf.constant(own[name]) for name in model.input},
            own.get("states", own.get("targets")),
        )
        for own in batches
    ]
    specs = tf.nest.map_structure(_common_spec, *pairs)
    step = tf.function(step, specs, autograph=False, jit_compile=setting[1])
    return {"step": seconds(lambda: [step(*pair).numpy() for pair in pairs])}


def _common_spec(*arrays):
    sizes = zip(*(array.shape for array in arrays), strict=True)
    return tf.TensorSpec([own[0] if len(set(own)) == 1 else None for own in sizes], "int32")


def classifying(threads, shape, weights, folder, cases):
    """From raw text. Many texts go through `predict_on_batch`, in batches of like length."""
    import zoo

    _use_threads(threads)
    model, encode = sentiment(shape), zoo.load(folder).encode
    model.set_weights(weights)

    def classify(texts):
        sequences = encode(texts)
        for indices in inference_batches(list(map(len, sequences))):
            ids = pad([sequences[i] for i in indices], len(indices), len(sequences[indices[0]]))
            model.predict_on_batch({"ids": ids}).argmax(1)

    one, *_ = cases["one"]
    times = {name: seconds(lambda own=own: classify(own)) for name, own in cases.items()}
    predict = seconds(lambda: model.predict({"ids": encode([one])[0][None]}, verbose=0).argmax())
    return times | {"Model.predict": predict}


def writing(threads, shape, sizes):
    """The stock cell in one XLA step for each token, by plain sampling."""
    _use_threads(threads)
    table = layers.ReversibleEmbedding(shape.vocabulary, shape.size)
    cell, projection = layers.LSTMCell(shape.units), layers.Dense(shape.size)

    @tf.function(jit_compile=True, autograph=False)
    def step(token, state):
        output, state = cell(table(token), state)
        logits = table(projection(output), reverse=True)
        return tf.random.categorical(logits, 1, tf.int32)[:, 0], state

    def write(texts, tokens):
        token, state = tf.constant([2] * texts), cell.get_initial_state(texts)
        for _ in range(tokens):
            token, state = step(token, state)
            token.numpy()

    return {size: seconds(lambda size=size: write(*size)) for size in sizes}


def tokenising(threads, texts):
    """`TextVectorization`, which lower-cases only ASCII, and composes nothing."""
    _use_threads(threads)

    keras.config.disable_interactive_logging()

    def learn_and_apply():
        layer = layers.TextVectorization(30_000, ragged=True)
        layer.adapt(tf.data.Dataset.from_tensor_slices(texts).batch(512))
        layer(np.array(texts, object))

    return {"all": seconds(learn_and_apply)}
