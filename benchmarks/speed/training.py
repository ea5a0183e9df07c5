"""Training steps: a covering sample of tasks, cells, directions, depths, widths and lengths."""

import itertools
import math

import numpy as np

from benchmarks.speed.harness import KERAS, OURS, PYTORCH, THREADS, Timing, apart, best, seconds
from benchmarks.speed.models import prepared

SOFTMAX = "large softmax"
CASES = [
    # task, data, cell, layers, units, bidirectional, further options
    ("sentiment", "sentences", "gru", 1, 128, True, {}),
    ("sentiment", "sentences", "lstm", 1, 128, True, {}),
    ("sentiment", "sentences", "lstm", 2, 256, False, {}),
    ("sentiment", "documents", "gru", 1, 64, True, {}),
    ("sentiment", "documents", "mingru", 3, 96, False, {}),
    ("tagging", "spans", "lstm", 2, 104, True, {"crf": False}),
    ("tagging", "spans", "rnn", 3, 200, False, {"crf": False}),
    ("tagging", "spans", "highway", 1, 160, True, {"crf": False}),
    ("language_model", "text", "lstm", 1, 512, False, {"tokens": "char"}),
    ("language_model", "text", "gru", 2, 200, False, {"tokens": "char"}),
    ("language_model", "text", "residual", 1, 328, False, {"tokens": "char"}),
    ("language_model", "text", "lstm", 1, 232, False, {"tokens": "word", "output_norm": False}),
    ("seq2seq", "words", "gru", 2, 104, True, {"target_tokens": "space"}),
    ("seq2seq", "reversals", "lstm", 1, 168, True, {"vocab_size": 6_000}),
]


def ours(task, data, cell, layers, units, bidirectional, more):
    """The seconds for some batches; those, their tokens and arithmetic; and the `Shape`."""
    from zoo.training.step import TrainStep

    given = {"cell": cell, "layers": layers, "units": units, "bidirectional": bidirectional}
    model, objective, options, shape = prepared(task, data, **given, **more)
    # Few shapes, spread over the lengths, since XLA has to compile each of them for the Keras peer.
    found = sorted(
        itertools.islice(objective.epoch(np.random.default_rng(0)), 100), key=lambda b: b[1]
    )
    count = 2 if data == "documents" else 3
    batches, tokens = zip(
        *found[len(found) // count // 2 :: len(found) // count][:count], strict=True
    )
    step = TrainStep(objective, options)
    taken = seconds(lambda: [step(batch, 1e-3) for batch in batches], 1.5)
    return taken, batches, sum(tokens), sum(_operations(model, own) for own in batches), shape


def _operations(model, batch):
    """Of the recurrent layers and any softmax: 6 for each weight and real token."""
    read = np.count_nonzero(batch.get("source", batch.get("ids")))
    written = np.count_nonzero(batch["targets"]) if "candidates" in batch else 0
    stacks = zip(model.inspection().stacks.values(), (read, written), strict=False)
    softmax = written * len(batch.get("candidates", ())) * model.encoder.embedding.size
    weights = ((math.prod(w.shape), n) for stack, n in stacks for w in stack.trainable_weights)
    return 6 * (softmax + sum(size * tokens for size, tokens in weights))


def peak():
    """Operations a second in a large matrix product on all cores."""
    matrix = np.ones((2000, 2000), np.float32)
    return 2 * 2000**3 / seconds(lambda: matrix @ matrix)


def run(scratch):
    most = apart("training:peak")
    for case in CASES:
        taken, batches, tokens, operations, shape = apart("training:ours", *case)
        settings = [*((threads, False) for threads in THREADS), (THREADS[-1], True)]
        times = {OURS: taken, KERAS: best("keras_peer:training", settings, shape, batches)["step"]}
        if shape.cell in ("rnn", "gru", "lstm"):
            times[PYTORCH] = best("torch_peer:training", THREADS, shape, batches)["step"]
        name = f"{'bi' * shape.bidirectional}{shape.cell} {shape.layers}×{shape.units}"
        groups = (SOFTMAX,) if shape.outputs > 1000 else ("recurrent", shape.cell)
        note = f"{operations / taken / most:.0%} of {most / 1e9:.0f} GFLOP/s"
        speeds = {runner: tokens / own for runner, own in times.items()}
        note += f"; {SOFTMAX}" * (SOFTMAX in groups)
        yield Timing(
            "training", f"{shape.task}, {case[1]}, {name}", "tokens/s", speeds, groups, note
        )
