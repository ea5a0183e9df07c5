"""Checks every cell and wrapper on a GPU against the CPU, then times them beside PyTorch's cuDNN.

It uses the JAX backend, and needs keras, jax and torch but not TensorFlow. It exits with status 1
if any output or gradient differs.
"""

import argparse
import os
import sys
import time
from functools import partial

os.environ["KERAS_BACKEND"] = "jax"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs some memory too

import jax
import numpy as np

from benchmarks.commands import header, row
from zoo.cells import registry
from zoo.layers import Bidirectional, Recurrent, Stacked

TOLERANCE = 1e-3
REGULARISED = {"dropout": 0.2, "weight_drop": 0.2, "zoneout": 0.2}

# Each makes a layer from a function that makes its cell.
WRAPPERS = {
    "forward": lambda cell: Recurrent(cell()),
    "backward, regularised": lambda cell: Recurrent(
        cell(layer_norm=True), reverse=True, **REGULARISED
    ),
    "bidirectional": lambda cell: Bidirectional(cell(), merge="mean"),
    "residual stack": lambda cell: Stacked(cell(), 2, skip="residual"),
    "highway stack": lambda cell: Stacked(cell(), 2, bidirectional=True, skip="highway"),
    "dense towers": lambda cell: Stacked(cell(), 2, bidirectional=True, skip="dense", join="top"),
}


def forward_and_backward(layer, batch, steps, features):
    """A compiled function that gives outputs and gradients, and its arguments in NumPy."""
    random = np.random.default_rng(0)
    inputs = random.normal(size=(batch, steps, features)).astype("float32")
    mask = np.arange(steps) < np.linspace(0, steps, batch)[:, None]
    layer.build(inputs.shape)

    def loss(weights, inputs, seeds, mask):
        outputs, _ = layer.stateless_call(weights, seeds, inputs, mask=mask, training=True)
        return (outputs**2).sum(), outputs

    weights, seeds = (
        [v.numpy() for v in group]
        for group in (layer.trainable_variables, layer.non_trainable_variables)
    )
    return jax.jit(jax.grad(loss, argnums=(0, 1), has_aux=True)), (weights, inputs, seeds, mask)


def largest_difference(layer, device):
    """Between `device` and the CPU, relative to the size of each output and gradient."""
    function, arguments = forward_and_backward(layer, batch=8, steps=12, features=24)
    with jax.default_matmul_precision("highest"):
        there, here = (
            jax.tree.leaves(jax.device_get(function(*jax.device_put(arguments, place))))
            for place in (device, jax.devices("cpu")[0])
        )
    return np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in zip(there, here, strict=True)])


def milliseconds(step, repeats):
    step()
    started = time.perf_counter()
    for _ in range(repeats):
        step()
    return (time.perf_counter() - started) / repeats * 1e3


def our_step(cell, shape, device):
    layer = Bidirectional(registry.find(cell).load()(shape[-1]))
    function, arguments = forward_and_backward(layer, *shape)
    arguments = jax.device_put(arguments, device)
    return lambda: jax.block_until_ready(function(*arguments))


def pytorch_step(cell, shape, device):
    """Unmasked, which is cuDNN's fastest case. None for a cell that it lacks."""
    import torch

    kind = {"rnn": torch.nn.RNN, "lstm": torch.nn.LSTM, "gru": torch.nn.GRU}.get(cell)
    if kind is None:
        return None
    place = "cuda" if device.platform == "gpu" else "cpu"
    layer = kind(shape[-1], shape[-1], batch_first=True, bidirectional=True).to(place)
    inputs = torch.randn(shape, device=place, requires_grad=True)

    def step():
        torch.autograd.grad((layer(inputs)[0] ** 2).sum(), [inputs, *layer.parameters()])
        getattr(torch, place).synchronize()

    return step


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="run small cases on the CPU alone")
    rehearse, device = parser.parse_args().rehearse, jax.devices()[0]
    if device.platform != "gpu" and not rehearse:
        sys.exit('JAX sees no GPU; run `pip install ".[jax-gpu,bench]"` on a machine with one')

    print(f"Largest relative difference between {device.device_kind} and the CPU\n")
    header("Cell", *WRAPPERS)
    differences = []
    for name, entry in registry.BUILT_IN.items():
        cell = partial(entry.load(), 16)
        found = [largest_difference(wrap(cell), device) for wrap in WRAPPERS.values()]
        row(name, *(f"{difference:.0e}" for difference in found))
        differences += found

    print("\nMilliseconds for one bidirectional layer, forwards and backwards\n")
    header("Cell", "Batch, steps, units", "rnn-zoo", "PyTorch")
    for shape in [(8, 10, 16)] if rehearse else [(32, 20, 128), (64, 250, 128), (128, 100, 512)]:
        for name in registry.BUILT_IN:
            steps = (make(name, shape, device) for make in (our_step, pytorch_step))
            row(name, shape, *(f"{milliseconds(step, 20):.2f}" if step else "" for step in steps))
    if not np.max(differences) < TOLERANCE:
        sys.exit(f"Some results differ by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
