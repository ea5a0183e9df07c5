"""The benchmarks' language model in stock Keras and in PyTorch, set up to be as fast as they go.

    python -m benchmarks.language_peers PEER UNITS SIZE VOCABULARY THREADS

prints tokens a second for training and for writing one text. Both have one LSTM layer, carried
state, a tied full softmax and AdamW with clipping. They get ready-made random ids, and write by
plain sampling, with no top-p limit and no spelling.
"""

import json
import sys
import time

import numpy as np

LANES, BPTT, STEPS, WRITTEN = 32, 32, 48, 1000


def stock_keras(units, size, vocab_size, windows, threads):
    """A stateful LSTM in `fit`, and its cell in one compiled step for each token."""
    import keras
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    embedding = keras.layers.ReversibleEmbedding(vocab_size, size)
    lstm = keras.layers.LSTM(units, return_sequences=True, stateful=True)
    projection = keras.layers.Dense(size) if size != units else keras.layers.Identity()
    ids = keras.Input(batch_shape=(LANES, BPTT), dtype="int32")
    model = keras.Model(ids, embedding(projection(lstm(embedding(ids))), reverse=True))
    model.compile(
        keras.optimizers.AdamW(global_clipnorm=1.0),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=False,
        steps_per_execution=16,
    )
    options = tf.data.Options()
    options.autotune.enabled = False
    data = tf.data.Dataset.from_tensor_slices((windows[..., :-1], windows[..., 1:]))

    @tf.function(jit_compile=True, autograph=False)
    def step(token, state):
        output, state = lstm.cell(embedding(token), state)
        logits = embedding(projection(output), reverse=True)
        return tf.random.categorical(logits, 1, tf.int32)[:, 0], state

    def write():
        token, state = tf.constant([2]), lstm.cell.get_initial_state(1)
        for _ in range(WRITTEN):
            token, state = step(token, state)
            token.numpy()

    return lambda: model.fit(data.with_options(options), shuffle=False, verbose=0), write


def pytorch(units, size, vocab_size, windows, threads):
    """The fused LSTM with fused AdamW, and its cell for each token."""
    import torch
    from torch import nn

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    embedding, lstm, cell = (
        nn.Embedding(vocab_size, size),
        nn.LSTM(size, units),
        nn.LSTMCell(size, units),
    )
    nn.init.normal_(embedding.weight, std=0.02)
    projection = nn.Linear(units, size) if size != units else nn.Identity()
    weights = [*embedding.parameters(), *lstm.parameters(), *projection.parameters()]
    optimizer = torch.optim.AdamW(weights, fused=True)
    batches = torch.tensor(windows).long().transpose(1, 2).contiguous()

    def train():
        state = None
        for ids in batches:
            outputs, state = lstm(embedding(ids[:-1]), state)
            state = [part.detach() for part in state]
            logits = projection(outputs.flatten(0, 1)) @ embedding.weight.T
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, ids[1:].flatten()).backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()

    @torch.inference_mode()
    def write():
        token, state = torch.tensor([2]), None
        for _ in range(WRITTEN):
            state = cell(embedding(token), state)
            chances = (projection(state[0]) @ embedding.weight.T).softmax(1)
            token = torch.multinomial(chances, 1)[:, 0]
            token.item()

    return train, write


PEERS = {"keras": stock_keras, "pytorch": pytorch}


def rate(count, function):
    """`count` over the seconds that a second call takes."""
    function()
    started = time.perf_counter()
    function()
    return count / (time.perf_counter() - started)


if __name__ == "__main__":
    units, size, vocab_size, threads = map(int, sys.argv[2:])
    windows = np.random.default_rng(0).integers(vocab_size, size=(STEPS, LANES, BPTT + 1))
    train, write = PEERS[sys.argv[1]](units, size, vocab_size, windows.astype(np.int32), threads)
    print(json.dumps([rate(STEPS * LANES * BPTT, train), rate(WRITTEN, write)]))
