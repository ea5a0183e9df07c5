"""The benchmarks' classifier in stock Keras and in PyTorch, each set up to be as fast as it goes.

    python -m benchmarks.peers PEER CELL UNITS TRAIN EPOCHS THREADS

prints real tokens a second. The peers get our token ids and our batches of like length, ready
padded, and their first epoch is not timed.
"""

import sys
import time

import numpy as np

from zoo.data.batching import pad, training_batches
from zoo.data.labelled import read_labelled
from zoo.data.labels import classes_of, label_ids
from zoo.options import TableOptions, TextOptions
from zoo.training.run import learn_tokenizer

BATCH_SIZE = 32


def stock_keras(cell, units, vocab_size, classes, batches, threads):
    """Embedding, Bidirectional and max pooling, stepped by `fit`."""
    import keras
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    ids = keras.Input((None,), dtype="int32")
    mask = keras.ops.not_equal(ids, 0)
    layer = {"gru": keras.layers.GRU, "lstm": keras.layers.LSTM}[cell](units, return_sequences=True)
    outputs = keras.layers.Bidirectional(layer)(
        keras.layers.Embedding(vocab_size, units)(ids), mask=mask
    )
    pooled = keras.ops.max(keras.ops.where(mask[..., None], outputs, -1.0), axis=1)
    model = keras.Model(ids, keras.layers.Dense(classes)(pooled))
    model.compile(
        keras.optimizers.Adam(global_clipnorm=1.0),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=False,
        steps_per_execution=16,
    )
    signature = (tf.TensorSpec((BATCH_SIZE, None), "int32"), tf.TensorSpec((BATCH_SIZE,), "int32"))
    data = tf.data.Dataset.from_generator(lambda: batches, output_signature=signature)
    data = data.apply(tf.data.experimental.assert_cardinality(len(batches))).cache()
    # The autotuner's thread holds up the end of a fit, rounding its time up to 2.56 s, 5.12 s, …
    options = tf.data.Options()
    options.autotune.enabled = False
    data = data.with_options(options)
    return lambda: model.fit(data, shuffle=False, verbose=0)


def pytorch(cell, units, vocab_size, classes, batches, threads):
    """The fused layers with fused Adam. Unpacked: faster, though padding then leaks into states."""
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    embedding = torch.nn.Embedding(vocab_size, units)
    kind = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM}[cell]
    recurrent = kind(units, units, batch_first=True, bidirectional=True)
    output = torch.nn.Linear(2 * units, classes)
    weights = [*embedding.parameters(), *recurrent.parameters(), *output.parameters()]
    optimizer = torch.optim.Adam(weights, fused=True)
    tensors = [(torch.tensor(ids), torch.tensor(targets).long()) for ids, targets in batches]

    def epoch():
        for ids, targets in tensors:
            outputs = recurrent(embedding(ids))[0].masked_fill((ids == 0)[..., None], -1.0)
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(output(outputs.max(1).values), targets).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()

    return epoch


PEERS = {"keras": stock_keras, "pytorch": pytorch}


def tokens_per_second(peer, cell, units, path, epochs, threads):
    data = read_labelled(path, TableOptions())
    tokenizer, _ = learn_tokenizer(data.texts, TextOptions())
    classes = classes_of(data.labels)
    sequences, targets = list(map(tokenizer.encode, data.texts)), label_ids(data.labels, classes)
    lengths = np.array([len(ids) for ids in sequences])
    batches = [
        (pad([sequences[i] for i in rows], BATCH_SIZE, lengths[rows].max()), targets[rows])
        for rows in training_batches(lengths, BATCH_SIZE, np.random.default_rng(0))
        if len(rows) == BATCH_SIZE
    ]
    epoch = PEERS[peer](cell, units, tokenizer.size, len(classes), batches, threads)
    epoch()
    started = time.perf_counter()
    for _ in range(epochs - 1):
        epoch()
    tokens = (epochs - 1) * sum(np.count_nonzero(ids) for ids, _ in batches)
    return tokens / (time.perf_counter() - started)


if __name__ == "__main__":
    peer, cell, units, path, epochs, threads = sys.argv[1:]
    print(tokens_per_second(peer, cell, int(units), path, int(epochs), int(threads)))
