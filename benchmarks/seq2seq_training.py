"""Training speed of the default encoder/decoder, beside the same network in PyTorch.

The peer uses fused LSTMs, attention and Adam, without packing or dropout. It gets ready-made
batches and the faster of one and two threads, and trains with the full softmax.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from benchmarks.commands import header, python, row, train
from tasks.seq2seq import Options, Seq2SeqTask
from zoo.data.batching import pad, training_batches
from zoo.heads.seq2seq.vocabulary import target_ids
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import END

STEPS, KEY_SIZE, VALID_SHARE = 100, 64, 0.001


def pytorch(options, threads):
    import torch
    from torch import nn
    from torch.nn import functional

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    task = Seq2SeqTask(options)
    options, pairs, source = task.options, task.splits["train"], task.tokenizer
    target = Tokenizer(source.config.target)
    sides = list(map(source.encode, pairs.sources)), [target_ids(target, t) for t in pairs.targets]
    units = options.units

    def linear(*shape):
        return nn.Linear(*shape, bias=False)

    def levels(make):
        return nn.ModuleList(make(level) for level in range(options.layers))

    def bidirectional(level):
        return nn.LSTM(units * min(level + 1, 2), units, batch_first=True, bidirectional=True)

    model = nn.ModuleList(
        [
            source_table := nn.Embedding(source.size, units),
            target_table := nn.Embedding(target.size, units),
            skip := linear(units, 2 * units),
            encoder := levels(bidirectional),
            bridge := linear(2 * units, 2 * units * options.layers),
            decoder := levels(lambda _: nn.LSTM(units, units, batch_first=True)),
            of_source := levels(lambda _: linear(2 * units, KEY_SIZE + units)),
            of_query := levels(lambda _: linear(units, KEY_SIZE + units)),
            norm := nn.LayerNorm(units),
        ]
    )
    # With large logits, the softmax would slow down on subnormal numbers.
    nn.init.normal_(target_table.weight, std=0.02)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)

    def step(sources, targets):
        seen = source_table(sources)
        for level, layer in enumerate(encoder):
            outputs, (last, _) = layer(seen)
            seen = outputs + (seen if level else skip(seen))
        state = bridge(torch.cat(list(last), 1)).tanh()[None].split(units, 2)
        x, mask = target_table(functional.pad(targets, (1, -1), value=END)), sources[:, None] > 0
        for level, layer in enumerate(decoder):
            x = x + layer(x, [part.contiguous() for part in state[2 * level :][:2]])[0]
            keys, values = of_source[level](seen).split([KEY_SIZE, units], 2)
            queries, own = of_query[level](x).split([KEY_SIZE, units], 2)
            found = functional.scaled_dot_product_attention(queries, keys, values, mask)
            x = x + (own + found).tanh()
        logits = norm(x)[targets > 0] @ target_table.weight.T
        optimizer.zero_grad()
        functional.cross_entropy(logits, targets[targets > 0], label_smoothing=0.1).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    def padded(side, rows):
        own = [side[index] for index in rows]
        return torch.tensor(pad(own, len(own), max(map(len, own)))).long()

    order = np.array([1000 * len(a) + len(b) for a, b in zip(*sides, strict=True)])
    chosen = training_batches(order, options.batch_size, np.random.default_rng(0))[:STEPS]
    batches = [[padded(side, rows) for side in sides] for rows in chosen]
    for batch in batches[:10]:
        step(*batch)
    started = time.perf_counter()
    for batch in batches:
        step(*batch)
    seconds = time.perf_counter() - started
    return sum(int(ids.count_nonzero()) for batch in batches for ids in batch) / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="a table, or sources and targets")
    parser.add_argument("--peer-threads", type=int, help="run only the peer, and print its speed")
    arguments = parser.parse_args()
    files = dict(zip(("train", "train_target"), arguments.files, strict=False))
    if arguments.peer_threads:
        print(pytorch(Options(**files, valid_share=VALID_SHARE), arguments.peer_threads))
        return
    command = ("-m", "benchmarks.seq2seq_training", *arguments.files, "--peer-threads")
    peer = max(json.loads(python(*command, threads)[0]) for threads in (1, 2))
    flags = [f"--{name.replace('_', '-')}={path}" for name, path in files.items()]
    flags += ["--max-steps", 2 * STEPS, "--eval-every", STEPS, "--valid-share", VALID_SHARE]
    last = train(*flags, "--dropout", 0, task="seq2seq")["history"][-1]
    speed = last["tokens"] / last["train_seconds"]
    header("Source and target tokens a second", "rnn-zoo", "PyTorch", "Ratio")
    row("training", f"{speed:,.0f}", f"{peer:,.0f}", f"{speed / peer:.2f}×")


if __name__ == "__main__":
    main()
