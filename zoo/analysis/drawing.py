"""The look that all plots share. It changes none of matplotlib's global settings."""

from typing import Any

from matplotlib.figure import Figure

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which colour-blind readers can tell apart."""


def colour(index: int) -> str:
    """That of the series with this index."""
    return _COLOURS[index % len(_COLOURS)]


def panels(width: float, height: float, count: int = 1) -> tuple[Figure, list[Any]]:
    """A figure of this size in inches, and its axes, side by side."""
    figure = Figure((width, height), layout="constrained")
    row = list(figure.subplots(1, count, squeeze=False)[0])
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    return figure, row
