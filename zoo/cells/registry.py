"""Cells by name. Imports no framework, so that options are checked at once."""

import importlib
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from zoo.errors import InputError

if TYPE_CHECKING:
    from zoo.cells.contract import Cell

CellClass = TypeVar("CellClass", bound="type[Cell]")


class Entry(NamedTuple):
    """How to get a cell's class, and the keyword arguments that it alone takes."""

    load: "Callable[[], type[Cell]]"
    options: tuple[str, ...]


def _built_in(class_name: str, *options: str) -> Entry:
    return Entry(lambda: getattr(importlib.import_module("zoo.cells"), class_name), options)


BUILT_IN = {
    "rnn": _built_in("SimpleCell"),
    "lstm": _built_in("LSTMCell", "coupled", "forget_bias"),
    "gru": _built_in("GRUCell", "reset_gate"),
    "highway": _built_in("HighwayCell", "depth"),
    "residual": _built_in("ResidualCell"),
    "mingru": _built_in("MinGRUCell"),
}
CELLS = dict(BUILT_IN)


def register(name: str) -> Callable[[CellClass], CellClass]:
    """Class decorator: makes a cell trainable as `--cell name`, and loadable from saved models."""
    if name in BUILT_IN:
        raise InputError(f"'{name}' is a built-in cell; register yours under another name")

    def add(cell: CellClass) -> CellClass:
        import keras

        keras.saving.register_keras_serializable("zoo", name)(cell)
        CELLS[name] = Entry(lambda: cell, tuple(inspect.signature(cell.__init__).parameters))
        return cell

    return add


def find(name: str) -> Entry:
    """The entry for a built-in or registered cell."""
    if name not in CELLS:
        raise InputError(
            f"unknown cell '{name}'; choose from {', '.join(CELLS)}, "
            "or import the module that registers it (--import MODULE)"
        )
    return CELLS[name]
