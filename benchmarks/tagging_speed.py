"""Tokens a second of a default tagger with a CRF, through each interface, beside PyTorch.

The peer is the same network from `torch.nn` and pytorch-crf. It gets ready-made ids and batches, in
which it too spells out each distinct word once, and the faster of one and two threads.
"""

import argparse
import json
import math
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.commands import header, python, row
from tasks.tagging import Options
from zoo.data.batching import inference_batches, pad, training_batches
from zoo.data.tagged import read_tagged
from zoo.heads.tagging.tagset import TagSet
from zoo.heads.tagging.vocabulary import learn_words
from zoo.text.lexicon import CASE, CASES, FIRST_CHARACTER, WORD, Lexicon

OPTIONS = Options(dropout=0.3)
ALONE = 300


def seconds(function):
    """Of a second call."""
    function()
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def pytorch(data, threads):
    import torch
    from torch import nn
    from torchcrf import CRF

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    tokenizer, _ = learn_words(data.tokens, OPTIONS)
    config, tagset = tokenizer.config.lexicon, TagSet.learn(data.tags, data.scheme())
    words = Lexicon(config, tokenizer.ids, tokenizer.normalize)(data.tokens)
    ends, units, filters = np.cumsum(words.lengths)[:-1], OPTIONS.units, OPTIONS.char_filters
    places, states = np.split(words.places, ends), np.split(tagset.state_ids(data.tags), ends)
    model = nn.ModuleList(
        [
            table := nn.Embedding(tokenizer.size, units),
            cases := nn.Embedding(CASES, units),
            letters := nn.Embedding(len(config.alphabet) + 2, 16),
            convolution := nn.Conv1d(16, filters, 4, padding=1),
            projection := nn.Linear(filters, units),
            # Unpacked: faster, though padding then leaks into the states.
            lstm := nn.LSTM(units, units, OPTIONS.layers, batch_first=True, bidirectional=True),
            dropout := nn.Dropout(OPTIONS.dropout),
            output := nn.Linear(2 * units, len(tagset.states)),
            crf := CRF(len(tagset.states), batch_first=True),
        ]
    )
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def batch(rows):
        size = len(rows), words.lengths[rows].max()
        own, tags = (pad([part[i] for i in rows], *size) for part in (places, states))
        distinct, inverse = np.unique(own, return_inverse=True)
        arrays = words.features[distinct], inverse, tags
        return *(torch.tensor(array).long() for array in arrays), torch.tensor(own > 0)

    def scores(features, inverse):
        spelled = convolution(letters(features[:, FIRST_CHARACTER:]).mT).amax(2)
        vectors = table(features[:, WORD]) + cases(features[:, CASE]) + projection(spelled)
        return output(dropout(lstm(dropout(vectors[inverse]))[0]))

    def epoch():
        for features, inverse, tags, mask in training:
            optimizer.zero_grad()
            (-crf(scores(features, inverse), tags, mask, "token_mean")).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()

    def tag(batches):
        with torch.inference_mode():
            return [crf.decode(scores(*arrays[:2]), arrays[3]) for arrays in batches]

    random = np.random.default_rng(0)
    training = list(map(batch, training_batches(words.lengths, OPTIONS.batch_size, random)))
    together = list(map(batch, inference_batches(words.lengths)))
    alone = [batch([index]) for index in range(ALONE)]
    speeds = {"training": len(words.places) / seconds(epoch)}
    model.eval()
    speeds["all sentences"] = len(words.places) / seconds(lambda: tag(together))
    speeds["one at a time"] = int(words.lengths[:ALONE].sum()) / seconds(lambda: tag(alone))
    return speeds


def ours(path, data, folder):
    """By interface. Tagging starts from raw text, and includes the confidences."""
    steps = math.ceil(len(data) / OPTIONS.batch_size)
    flags = ("--train", path, "--valid", path, "--crf", "--epochs", 2, "--eval-every", steps)
    python("-m", "tasks.tagging", *flags, "--out", folder / "model")
    epoch = json.loads((folder / "model/history.jsonl").read_text().splitlines()[-1])
    python("-m", "zoo", "export", folder / "model", folder / "export")
    command_seconds = python("-m", "zoo", "predict", folder / "model", "--input", path)[1]
    speeds = {
        "training": epoch["tokens"] / epoch["train_seconds"],
        "predict --input, with start-up": sum(map(len, data.tokens)) / command_seconds,
    }

    import tensorflow as tf

    import zoo

    model, exported = zoo.load(folder / "model"), tf.saved_model.load(str(folder / "export/1"))
    serve = exported.signatures["serving_default"]
    texts = [" ".join(tokens) for tokens in data.tokens]
    counts = [len(model.split(text)) for text in texts]
    for name, tag in {"": model.predict, ", export": lambda t: serve(text=tf.constant(t))}.items():
        together = seconds(lambda tag=tag: tag(texts))
        alone = seconds(lambda tag=tag: [tag([text]) for text in texts[:ALONE]])
        speeds[f"all sentences{name}"] = sum(counts) / together
        speeds[f"one at a time{name}"] = sum(counts[:ALONE]) / alone
    return speeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="tagged sentences")
    parser.add_argument("--peer-threads", type=int, help="run only the peer, and print JSON")
    arguments = parser.parse_args()
    data = read_tagged(arguments.file, OPTIONS)
    if arguments.peer_threads:
        print(json.dumps(pytorch(data, arguments.peer_threads)))
        return
    command = ("-m", "benchmarks.tagging_speed", arguments.file, "--peer-threads")
    peers = [json.loads(python(*command, threads)[0]) for threads in (1, 2)]
    with tempfile.TemporaryDirectory() as folder:
        speeds = ours(arguments.file, data, Path(folder))
    header("Tokens a second", "rnn-zoo", "PyTorch", "Ratio")
    for name, speed in speeds.items():
        peer = max(own.get(name.partition(",")[0], 0) for own in peers)
        row(
            name, f"{speed:,.0f}", *([f"{peer:,.0f}", f"{speed / peer:.2f}×"] if peer else ["", ""])
        )


if __name__ == "__main__":
    main()
