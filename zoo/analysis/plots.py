"""The pictures of an inspection, each small enough for a phone. None holds users' text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from zoo.analysis.drawing import colour, panels
from zoo.analysis.gates import BINS, Coupling
from zoo.analysis.inspection import Report
from zoo.analysis.layers import LayerReport
from zoo.training.history import Validation

_SIZE = 4.2, 3.0
_OWN_METRICS = ("f1", "accuracy", "chrf")


class Plot(NamedTuple):
    """A figure, the topic that it belongs to, and what it shows."""

    topic: str
    caption: str
    figure: Figure


def plots(report: Report) -> Iterator[Plot]:
    """All that apply to the model."""
    for layer in report.layers:
        if layer.gates:
            yield Plot("gates", layer.name, _histograms(layer))
        if layer.coupling:
            yield Plot("coupling", layer.name, _density(layer.coupling))
    if any(layer.half_life for layer in report.layers):
        yield Plot("memory", "Every unit's half-life", _half_lives(report.layers))
    yield Plot("gradients", "Back through time", _reach(report.layers))
    yield Plot("gradients", "Down through the layers", _by_layer(report.layers))
    if report.history:
        yield from _training(report.history)


def _panel(**settings: Any) -> tuple[Figure, Any]:
    figure, [axes] = panels(*_SIZE)
    axes.set(**settings)
    return figure, axes


def _legend(axes: Any) -> None:
    for text in axes.legend(frameon=False, fontsize=8).get_texts():
        text.set_parse_math(False)


def _line(index: int, layer: LayerReport) -> dict[str, Any]:
    style = "-" if layer.direction == "forward" else "--"
    return {"color": colour(index), "linestyle": style, "label": layer.name}


def _histograms(layer: LayerReport) -> Figure:
    figure, axes = _panel(xlabel="gate value", ylabel="share of values")
    for index, (name, gate) in enumerate(layer.gates.items()):
        edges = np.linspace(*gate.range, BINS + 1)
        axes.stairs(gate.histogram, edges, color=colour(index), fill=True, alpha=0.12)
        axes.stairs(gate.histogram, edges, color=colour(index), linewidth=1.5, label=name)
    _legend(axes)
    return figure


def _density(coupling: Coupling) -> Figure:
    figure, axes = _panel(xlabel="1 − forget gate", ylabel="input gate")
    # A square root, or one crowded corner would hide the rest.
    shading = {"cmap": "Blues", "norm": PowerNorm(0.5, 0), "interpolation": "none"}
    image = axes.imshow(
        100 * np.array(coupling.density), origin="lower", extent=(0, 1, 0, 1), **shading
    )
    axes.plot([0, 1], [0, 1], ":", color=colour(1))
    figure.colorbar(image, label="% of values")
    return figure


def _half_lives(layers: list[LayerReport]) -> Figure:
    figure, axes = _panel(xlabel="units, sorted", ylabel="half-life in tokens")
    for index, layer in enumerate(layers):
        if layer.half_life:
            axes.plot(range(1, layer.units + 1), layer.half_life.sorted, **_line(index, layer))
    if axes.get_ylim()[1] > 20:
        axes.set_yscale("log")
    _legend(axes)
    return figure


def _reach(layers: list[LayerReport]) -> Figure:
    figure, axes = _panel(xlabel="steps back", ylabel="gradient norm at the state")
    for index, layer in enumerate(layers):
        axes.plot(layer.gradient_by_distance, **_line(index, layer))
    axes.set_yscale("log", nonpositive="mask")
    _legend(axes)
    return figure


def _by_layer(layers: list[LayerReport]) -> Figure:
    figure, axes = _panel(xlabel="gradient norm at the output")
    colours = list(map(colour, range(len(layers))))
    norms = [layer.gradient_norm for layer in layers]
    axes.barh([layer.name for layer in layers], norms, height=0.5, color=colours)
    axes.set_ylim(-0.75, len(layers) - 0.25)
    axes.locator_params(axis="x", nbins=4)
    return figure


def _training(history: list[Validation]) -> Iterator[Plot]:
    def curves(caption: str, scale: str = "linear", **series: list[float]) -> Plot:
        figure, axes = _panel(xlabel="step", yscale=scale)
        for index, (name, values) in enumerate(series.items()):
            axes.plot([now.step for now in history], values, ".-", color=colour(index), label=name)
        axes.locator_params(axis="x", nbins=5)
        _legend(axes)
        return Plot("training", caption, figure)

    losses = [now.train_loss for now in history], [now.valid["loss"] for now in history]
    yield curves("Loss", training=losses[0], validation=losses[1])
    if metric := next((name for name in _OWN_METRICS if name in history[0].valid), None):
        yield curves(f"Validation {metric}", validation=[now.valid[metric] for now in history])
    norms = [now.gradient_norm for now in history], [now.largest_gradient_norm for now in history]
    yield curves("Gradient norm before clipping", mean=norms[0], largest=norms[1])
    yield curves("Share of steps clipped", clipped=[now.clipped_share for now in history])
