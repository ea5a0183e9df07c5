"""Loading the backend and setting it up. Importing the library does none of this."""

import gc
import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from zoo.errors import InputError
from zoo.options import DeviceOptions

_OPTIONAL = ("matplotlib", "pandas", "sklearn", "IPython")
"""Keras imports these if they are installed, for features that no command uses."""
_owns_process = False


def own_process() -> None:
    """Says that this process is one of our commands, which lets it start and end sooner."""
    global _owns_process
    _owns_process = True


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
    is_lean = _owns_process and "keras" not in sys.modules
    try:
        # TensorFlow writes alarming lines at import, whatever its log level.
        with silenced(2), _leanly() if is_lean else nullcontext():
            backend()
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise InputError(
            f"{package} is not installed; run `pip install {package}`, "
            "or choose the other backend with KERAS_BACKEND=tensorflow or jax"
        ) from None


def start(units: int, threads: int | None = None, devices: DeviceOptions | None = None) -> None:
    """Loads the backend, and shares the cores out for a model of this width."""
    is_spread = devices is not None and (devices.devices > 1 or devices.processes > 1)
    if is_spread and "keras" not in sys.modules:
        os.environ.setdefault("KERAS_BACKEND", "jax")
    load_quietly()
    cores = threads or _cores()
    # Each direction, or half of a batch, gets its own cores. Splitting a small product costs more
    # than it gains.
    backend().set_threads(cores, max(min(cores // 2, units // 64), 1))
    if is_spread:
        backend().connect(devices)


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
def _leanly() -> Iterator[None]:
    """Hides the optional packages, and keeps the collector off what the import leaves behind."""
    hidden = [name for name in _OPTIONAL if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Discards what native code writes to standard output (1) or standard error (2)."""
    sys.stdout.flush()
    sys.stderr.flush()
    original = os.dup(descriptor)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
            yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)
