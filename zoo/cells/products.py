"""Matrix products that stay fast at every width.

Rows whose length is a multiple of 1 KB collide in a processor's cache, which can halve the speed of
a product. A few more columns on its right-hand side prevent that.
"""

from collections.abc import Callable

from keras import ops

from zoo.types import Tensor

Multiply = Callable[[Tensor, Tensor], Tensor]


def laid_out(kernel: Tensor) -> tuple[Tensor, Multiply]:
    """A kernel for many small products, and the function that does them."""
    if (columns := kernel.shape[1]) % 256 or columns < 512:
        return kernel, ops.matmul
    return _widened(kernel), lambda left, right: ops.matmul(left, right)[:, :columns]


def large_product(left: Tensor, right: Tensor) -> Tensor:
    """`matmul`, for a product that is worth copying `right` and the result."""
    if (columns := right.shape[1]) % 256 or columns < 768:
        return ops.matmul(left, right)
    # A split's gradient is several times as fast as a slice's.
    return ops.split(ops.matmul(left, _widened(right)), [columns], axis=1)[0]


def _widened(matrix: Tensor) -> Tensor:
    return ops.concatenate([matrix, ops.zeros_like(matrix[:, :16])], axis=1)
