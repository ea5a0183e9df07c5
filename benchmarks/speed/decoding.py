"""Generation, beam search and CRF decoding, through `zoo.load` and the export.

The models are untrained and never end a text, so that every runner takes as many steps.
"""

import numpy as np

from benchmarks.speed.harness import KERAS, OURS, PYTORCH, THREADS, Timing, apart, best, seconds
from benchmarks.speed.models import exported, prepared, saved, sentences
from zoo.data.batching import inference_batches, pad
from zoo.text.vocabulary import END

WRITTEN = [(1, 500), (100, 100)]
"""Texts, and tokens in each."""
BEAM, STEPS = 5, 15


def make_writer(tokens, out):
    model, _, _, shape = prepared(
        "language_model", "text", tokens=tokens, end_token="none", top_p=1
    )
    saved(model, out)
    return shape


def make_searcher(out, cases):
    settings = {
        "layers": 1,
        "units": 168,
        "vocab_size": 6_000,
        "beam": BEAM,
        "max_tokens": STEPS - 1,
    }
    model, _, _, shape = prepared("seq2seq", "reversals", **settings, length_ratio=STEPS)
    [bias] = model.network.readout.biases
    bias.assign(np.where(np.arange(shape.outputs) == END, -99, bias.numpy()))
    saved(model, out)
    encoded = {name: sorted(model.encode(own), key=len) for name, own in cases.items()}
    batches = {n: [own[i : i + 64] for i in range(0, len(own), 64)] for n, own in encoded.items()}
    return shape, {n: [pad(b, len(b), len(b[-1])) for b in own] for n, own in batches.items()}


def make_tagger(out, cases):
    from zoo.heads.tagging.batching import word_batch

    model, _, _, shape = prepared("tagging", "spans")
    saved(model, out)

    def batches(texts):
        words = model.lexicon(list(map(model.split, texts)))
        starts = np.cumsum(words.lengths) - words.lengths
        for rows in inference_batches(words.lengths):
            yield word_batch(words, starts[rows], words.lengths[rows], len(rows))[0]

    return shape, {name: list(batches(own)) for name, own in cases.items()}


def ours(folder, cases):
    """`cases` are the texts, and any `max_tokens`, by name."""
    import tensorflow as tf

    import zoo

    model, times = zoo.load(folder), {}
    served = exported(model, folder / "export")
    for name, (texts, options) in cases.items():
        request, signature = {"text": texts}, "generate" if options else "serving_default"
        if options:
            given = vars(model.head.sampling) | options
            request |= {key: [value] * len(texts) for key, value in given.items()}
            request["top_p"] = [1.0] * len(texts)
        serve, tensors = (
            served.signatures[signature],
            {k: tf.constant(v) for k, v in request.items()},
        )
        times["zoo.load", name] = seconds(lambda t=texts, o=options: model.predict(t, **o))
        times["export", name] = seconds(lambda s=serve, t=tensors: s(**t))
    return times


def _timings(title, folder, cases, peers):
    for (interface, name), taken in apart("decoding:ours", folder, cases).items():
        times = {OURS: taken} | {peer: own[name] for peer, own in peers.items()}
        label = name if isinstance(name, str) else "{:,} × {:,} tokens".format(*name)
        values = {runner: 1e3 * own for runner, own in times.items()}
        yield Timing("decoding", f"{title}, {label}, {interface}", "ms", values)


def run(scratch):
    for tokens in ("char", "word"):
        shape = apart("decoding:make_writer", tokens, folder := scratch / tokens)
        modules = {KERAS: "keras_peer", PYTORCH: "torch_peer"}
        peers = {n: best(f"{own}:writing", THREADS, shape, WRITTEN) for n, own in modules.items()}
        cases = {size: ([""] * size[0], {"max_tokens": size[1]}) for size in WRITTEN}
        yield from _timings(f"writing {tokens}", folder, cases, peers)

    texts = [text for text, _ in sentences() if len(text) < 200]
    one = {"one sentence": [next(text for text in texts if len(text.split()) == 18)]}
    cases = one | {"300 sentences": texts[:300]}
    shape, batches = apart("decoding:make_searcher", folder := scratch / "search", cases)
    peers = {PYTORCH: best("torch_peer:searching", THREADS, shape, batches, BEAM, STEPS)}
    yield from _timings(f"beam {BEAM}", folder, {n: (own, {}) for n, own in cases.items()}, peers)

    cases = one | {"3,000 sentences": texts[:3000]}
    shape, batches = apart("decoding:make_tagger", folder := scratch / "tagger", cases)
    peers = {PYTORCH: best("torch_peer:tagging", THREADS, shape, batches)}
    yield from _timings("CRF tagging", folder, {n: (own, {}) for n, own in cases.items()}, peers)
