"""JAX compiles models for fixed shapes. The contracts here are those of `runtime.tensorflow`."""

import os
import pickle
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import jax
import keras
import numpy as np
from jax.experimental import multihost_utils
from numpy.typing import NDArray

from zoo.errors import InputError
from zoo.options import DeviceOptions
from zoo.runtime.startup import silenced
from zoo.text.vocabulary import PAD
from zoo.types import Tensor, Tree

GPU_INSTALL = f'pip install "jax[cuda12]=={jax.__version__}"'
LOOP = "XLA loop"
FREE_SHAPES = False

fused_adam = None
"""XLA fuses the optimiser's own arithmetic."""


def device() -> str:
    return jax.default_backend().upper()


def set_threads(cores: int, per_product: int) -> None:
    """XLA has one pool, which it sizes by this variable when it first runs."""
    os.environ["PJRT_NPROC"] = str(cores)


def side_by_side() -> int:
    return 1


def connect(options: DeviceOptions) -> None:
    with suppress(RuntimeError):  # JAX has run already, and has the devices that it has
        jax.config.update("jax_num_cpu_devices", options.devices)
    if options.processes > 1 and not jax.distributed.is_initialized():
        # Keras's own `initialize` would probe for a cluster, and listen on every address.
        jax.distributed.initialize(
            options.coordinator,
            options.processes,
            options.process,
            cluster_detection_method="deactivate",
            coordinator_bind_address=options.coordinator,
        )
    if (count := jax.local_device_count()) < options.devices:
        raise InputError(f"JAX sees {count} {device()} here; lower --devices")


@contextmanager
def on_devices(options: DeviceOptions) -> Iterator[None]:
    by_process = (jax.local_devices(process) for process in range(options.processes))
    names = [f"{own.platform}:{own.id}" for local in by_process for own in local[: options.devices]]
    with ExitStack() as stack:
        if len(names) > 1:
            distribution = keras.distribution.DataParallel(devices=names, auto_shard_dataset=False)
            stack.enter_context(distribution.scope())
        if options.processes > 1:  # Gloo reports each connection where the results belong
            stack.enter_context(silenced(1))
        yield


def over_devices(rows: Tensor) -> Tensor:
    if distribution := keras.distribution.distribution():
        return keras.distribution.distribute_tensor(rows, distribution.get_data_layout(rows.shape))
    return rows


def require_agreement(*values: Any) -> None:
    if jax.process_count() > 1:
        digest = np.uint32(zlib.crc32(pickle.dumps(values)))
        if np.ptp(multihost_utils.process_allgather(digest)):
            raise InputError("the processes differ in their data or options; give all the same")


def in_any_process(*flags: bool) -> Sequence[bool]:
    if jax.process_count() == 1:
        return flags
    return multihost_utils.process_allgather(np.array(flags)).any(axis=0).tolist()


def gathered(rows: Tensor) -> NDArray[Any]:
    is_local = isinstance(rows, np.ndarray) or rows.is_fully_addressable
    return np.asarray(rows) if is_local else multihost_utils.process_allgather(rows, tiled=True)


def padded_size(size: int) -> int:
    """The next of 1, 8, 12, 16, 24, 32, 48, …: every new shape costs a compilation."""
    if size <= 1:
        return 1
    power = max(1 << (size - 1).bit_length(), 8)
    return power * 3 // 4 if power > 8 and size <= power * 3 // 4 else power


def traced(
    function: Callable[[Tree], Tree],
    shapes: dict[str, keras.KerasTensor],
    variables: Sequence[keras.Variable],
    assigns: bool = False,
) -> Callable[[Tree], Tree]:
    def pure(values: list[Tensor], arrays: Tree) -> tuple[Tree, list[Tensor]]:
        with keras.StatelessScope(list(zip(variables, values, strict=True))):
            return function(arrays), [variable.value for variable in variables if assigns]

    compiled = jax.jit(pure, donate_argnums=(0,) if assigns else ())

    def run(arrays: Tree) -> Tree:
        result, values = compiled([variable.value for variable in variables], arrays)
        for variable, value in zip(variables, values, strict=False):
            variable.assign(value)
        return result

    return run


def loss_and_gradients(
    loss: Callable[[Tree], Tree],
    model: keras.Model,
    weights: Sequence[keras.Variable],
    tensors: Tree,
) -> tuple[Tree, list[Tensor], Tree]:
    current = [(variable, variable.value) for variable in model.variables]
    seeds = model.non_trainable_variables

    def pure(values: list[Tensor], tensors: Tree) -> tuple[Tensor, Tree]:
        with keras.StatelessScope([*current, *zip(weights, values, strict=True)]):
            value, other = loss(tensors)
            return value, (other, [seed.value for seed in seeds])

    differentiate = jax.value_and_grad(pure, argnums=(0, 1), has_aux=True)
    (value, (other, advanced)), (dense, slopes) = differentiate([w.value for w in weights], tensors)
    for seed, state in zip(seeds, advanced, strict=True):
        seed.assign(state)
    return (value, other), dense, slopes


def distinct(ids: Tensor, vocab_size: int) -> tuple[Tensor, Tensor]:
    # The count must be fixed. The filler is the padding row, whose gradient is zero.
    size = min(ids.size, vocab_size)
    return jax.numpy.unique(ids, return_inverse=True, size=size, fill_value=PAD)


def read_rows(variable: keras.Variable, ids: Tensor) -> Tensor:
    return variable.value[ids]


def write_rows(variable: keras.Variable, ids: Tensor, rows: Tensor) -> None:
    variable.assign(variable.value.at[ids].set(rows))
