"""Recurrent cells: each is a few lines of arithmetic on one contract."""

from typing import TYPE_CHECKING

from zoo.cells.registry import register
from zoo.lazy import lazy_attributes

if TYPE_CHECKING:
    from zoo.cells.contract import Blocks, Cell, Params, State, Step
    from zoo.cells.gru import GRUCell
    from zoo.cells.highway import HighwayCell
    from zoo.cells.lstm import LSTMCell
    from zoo.cells.mingru import MinGRUCell
    from zoo.cells.residual import ResidualCell
    from zoo.cells.simple import SimpleCell

__all__ = [
    "Blocks",
    "Cell",
    "GRUCell",
    "HighwayCell",
    "LSTMCell",
    "MinGRUCell",
    "Params",
    "ResidualCell",
    "SimpleCell",
    "State",
    "Step",
    "register",
]
__getattr__ = lazy_attributes(
    __name__,
    {
        **dict.fromkeys(["Blocks", "Cell", "Params", "State", "Step"], "contract"),
        "GRUCell": "gru",
        "HighwayCell": "highway",
        "LSTMCell": "lstm",
        "MinGRUCell": "mingru",
        "ResidualCell": "residual",
        "SimpleCell": "simple",
    },
)
