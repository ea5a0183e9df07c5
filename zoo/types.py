"""Names for the types that cross package boundaries."""

from typing import Any, Literal, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

Tensor: TypeAlias = Any
"""A tensor of the active Keras backend."""

Tree: TypeAlias = Any
"""Tensors nested in tuples, lists and dicts."""

Shape: TypeAlias = tuple[int | None, ...]
Ids: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float32]
Batch: TypeAlias = dict[str, NDArray[Any]]
Named: TypeAlias = dict[str, Tensor]
Metrics: TypeAlias = dict[str, float]
"""Figures by name. One that holds for a part of the data only is called NAME/PART."""

TokenKind = Literal["word", "char", "subword", "space"]
EndKind = Literal["line", "file", "none"]
SplitKind = Literal["word", "char", "space"]
Scheme = Literal["IOB1", "BIO", "BIOES", "plain"]
SkipKind = Literal["none", "residual", "highway", "dense"]
Join = Literal["each", "top"]
PoolingKind = Literal["last", "mean", "max", "attention", "concat"]
AttentionKind = Literal["none", "dot", "additive"]
BleuTokens = Literal["13a", "intl", "zh", "char", "none"]

Choice = TypeVar("Choice")


class Signed(float):
    """A figure that can be compared only with those of the same signature."""

    signature: str


def one_of(name: str, value: Choice, literal: Any) -> Choice:
    """Returns `value` if the `Literal` type allows it."""
    if value not in get_args(literal):
        raise ValueError(f"{name} must be one of {', '.join(get_args(literal))}, not {value!r}")
    return value


def overall(metrics: Metrics) -> Metrics:
    """The figures that hold for all of the data."""
    return {name: value for name, value in metrics.items() if "/" not in name}


def signatures(metrics: Metrics) -> dict[str, str]:
    """The signature of each figure that has one."""
    return {name: value.signature for name, value in metrics.items() if isinstance(value, Signed)}
