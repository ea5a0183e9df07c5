"""Loading the backend and setting it up. Importing the library does none of this."""

import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from zoo.errors import InputError
from zoo.options import EncoderOptions


def backend() -> Any:
    """`runtime.tensorflow` or `runtime.jax`, which define the same functions."""
    import keras

    name = keras.backend.backend()
    if name not in ("tensorflow", "jax"):
        raise InputError(
            f"whole models do not run on Keras's {name} backend; "
            "set KERAS_BACKEND to tensorflow or jax"
        )
    return importlib.import_module(f"zoo.runtime.{name}")


def load_quietly() -> None:
    """Imports Keras and its backend without their start-up messages."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        with _without_native_logs():
            backend()
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise InputError(
            f"{package} is not installed; run `pip install {package}`, "
            "or choose the other backend with KERAS_BACKEND=tensorflow or jax"
        ) from None


def start(model: EncoderOptions, threads: int | None = None, halves: bool = False) -> None:
    """Loads the backend, and shares the cores out for a model of this shape.

    With `halves`, a model of one direction will run the two halves of a batch side by side.
    """
    load_quietly()
    cores = threads or _cores()
    # Each direction or half gets its own cores. Splitting a small product costs more than it gains.
    per_product = min(cores // (2 if model.bidirectional or halves else 1), model.units // 64)
    backend().set_threads(cores, max(per_product, 1))


def gpu_advice(device: str, install: str) -> str | None:
    """The line to print if the machine has an NVIDIA GPU that a run on `device` cannot use."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if device != "CPU" or hidden or not (tool := shutil.which("nvidia-smi")):
        return None
    try:
        listing = subprocess.run([tool, "-L"], capture_output=True, timeout=10, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    return f"This machine has a GPU. To use it: {install}" if listing.startswith(b"GPU") else None


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """TensorFlow writes alarming lines to file descriptor 2 at import, whatever its log level."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(original, 2)
        os.close(original)
