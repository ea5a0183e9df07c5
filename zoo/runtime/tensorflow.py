"""TensorFlow runs models as graphs with free dimensions, so that no new length costs a pause."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from zoo.errors import InputError
from zoo.options import DeviceOptions
from zoo.types import Tensor, Tree

GPU_INSTALL = f'pip install "tensorflow[and-cuda]=={tf.__version__}"'
LOOP = "graph loop"
FREE_SHAPES = True
"""Whether a new shape costs no compilation."""


def device() -> str:
    """CPU or GPU."""
    return "GPU" if tf.config.list_logical_devices("GPU") else "CPU"


def set_threads(cores: int, per_product: int) -> None:
    """Has no effect in a program that has already run TensorFlow, which then forbids it."""
    with suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(per_product)
        tf.config.threading.set_inter_op_parallelism_threads(cores)


def side_by_side() -> int:
    """How many independent computations would each find cores of their own."""
    threading = tf.config.threading
    per_product = threading.get_intra_op_parallelism_threads()
    if device() != "CPU" or not per_product:
        return 1
    return max(threading.get_inter_op_parallelism_threads() // per_product, 1)


def connect(options: DeviceOptions) -> None:
    """Makes several devices ready, before anything has run."""
    raise InputError("several devices need the JAX backend; set KERAS_BACKEND=jax")


def on_devices(options: DeviceOptions) -> AbstractContextManager[Any]:
    """Within it, a new weight has a copy on every device."""
    return nullcontext()


def over_devices(rows: Tensor) -> Tensor:
    """Gives each device its share of the rows, in a traced function."""
    return rows


def require_agreement(*values: Any) -> None:
    """Refuses to go on unless all processes have these same values."""


def in_any_process(*flags: bool) -> Sequence[bool]:
    """Whether each flag is set in some process, so that all act on it at the same step."""
    return flags


def gathered(rows: Tensor) -> NDArray[Any]:
    """All of a tensor whose rows may be with other processes."""
    return np.asarray(rows)


def padded_size(size: int) -> int:
    """The size to which a free axis is padded."""
    return max(size, 1)


def traced(
    function: Callable[[Tree], Tree],
    shapes: dict[str, keras.KerasTensor],
    variables: Sequence[keras.Variable],
    assigns: bool = False,
) -> Callable[[Tree], Tree]:
    """`function`, traced once for a dict of NumPy arrays of these `shapes`.

    It may read `variables`, and with `assigns` change them.
    """
    specs = {name: tf.TensorSpec(spec.shape, spec.dtype) for name, spec in shapes.items()}
    graph = tf.function(function, autograph=False, jit_compile=False).get_concrete_function(specs)
    return lambda arrays: graph(
        {name: tf.convert_to_tensor(array) for name, array in arrays.items()}
    )


def loss_and_gradients(
    loss: Callable[[Tree], Tree],
    model: keras.Model,
    weights: Sequence[keras.Variable],
    tensors: Tree,
) -> tuple[Tree, list[Tensor], Tree]:
    """The pair `loss(tensors)`, and its first's dense gradients for `weights` and `tensors`."""
    sources: Any = ([weight.value for weight in weights], tensors)
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        value = loss(tensors)
    gradients = tape.gradient(value[0], sources, unconnected_gradients="zero")
    return value, *tf.nest.map_structure(tf.convert_to_tensor, gradients)


def distinct(ids: Tensor, vocab_size: int) -> tuple[Tensor, Tensor]:
    """[rows] distinct ids, and the place of each of `ids` among them."""
    values, places = tf.unique(tf.reshape(ids, [-1]))
    return values, tf.reshape(places, tf.shape(ids))


def read_rows(variable: keras.Variable, ids: Tensor) -> Tensor:
    """Some rows of a variable, without a copy of the others."""
    return tf.gather(variable.value, ids)


def write_rows(variable: keras.Variable, ids: Tensor, rows: Tensor) -> None:
    """Overwrites some rows of a variable in place."""
    variable.value.scatter_update(tf.IndexedSlices(rows, ids))


def fused_adam(
    slots: Sequence[keras.Variable], gradient: Tensor, step_size: Tensor, constants: Sequence[float]
) -> None:
    """Adam's update of a weight and its two moments, in place and in one kernel.

    `constants` are the two decays and epsilon.
    """
    var, m, v = (variable.value.handle for variable in slots)
    given = dict(zip(("beta1", "beta2", "epsilon"), constants, strict=True))
    # Powers of zero switch off the kernel's own debiasing, which `step_size` includes.
    tf.raw_ops.ResourceApplyAdam(
        var=var, m=m, v=v, grad=gradient, lr=step_size, beta1_power=0.0, beta2_power=0.0, **given
    )
