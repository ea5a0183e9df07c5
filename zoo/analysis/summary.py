"""An inspection as a few tables, for the terminal and the page alike."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zoo.analysis.gates import ByUnit, Coupling
from zoo.analysis.inspection import Report
from zoo.analysis.layers import LayerReport
from zoo.console import printable, table

_DISTANCES = (1, 5, 10, 20, 50, 100)


class Table(NamedTuple):
    """The first row is the header."""

    title: str
    rows: list[list[str]]


def headline(report: Report) -> str:
    """The model, and how much it read."""
    read = f"{report.tokens:,} tokens in {report.texts:,} texts"
    return f"{report.task} model {report.model}, {report.parameters:,} parameters, on " + (
        f"the first {read}" if report.reached_limit else read
    )


def tables(report: Report) -> dict[str, Table]:
    """By topic. One that does not apply to the model is left out."""
    layers = report.layers
    gates = [
        [f"{layer.name}: {name}", *(f"{n:.3f}" for n in (own.mean, own.p5, own.p50, own.p95))]
        for layer in layers
        for name, own in layer.gates.items()
    ]
    coupling = [[own.name, *_coupling(own.coupling, own.units)] for own in layers if own.coupling]
    memory = [[own.name, *_spread(own.half_life, ",.2f")] for own in layers if own.half_life]
    radii = [
        [own.name, *(f"{radius:.2f}" for radius in own.spectral_radius.values())]
        for own in layers
        if own.spectral_radius
    ]
    found = {
        "gates": Table("Gates", [["", "mean", "5%", "50%", "95%"], *gates]),
        "coupling": Table(
            "Input gate i against 1 − forget gate f",
            [
                ["", "correlation", "unit min", "median", "max", "above 0.5", "i + f", "bin gap"],
                *coupling,
            ],
        ),
        "memory": Table("Half-life of a unit, in tokens", [["", "min", "median", "max"], *memory]),
        "gradients": Table("Gradient norm", list(_gradients(layers))),
        "radii": Table("Spectral radius", [["", *layers[0].spectral_radius], *radii]),
        "training": Table("Training", list(_training(report))),
    }
    return {topic: own for topic, own in found.items() if len(own.rows) > 1}


def as_text(report: Report) -> str:
    """What the command prints."""
    parts = [printable(headline(report))]
    for title, (header, *rows) in tables(report).values():
        indented = ([f"  {name}", *cells] for name, *cells in rows)
        parts.append(table([[title, *header[1:]], *indented]))
    return "\n\n".join(parts)


def _spread(values: ByUnit | None, form: str) -> list[str]:
    if values is None:
        return ["none"] * 3
    return [format(value, form) for value in (values.minimum, values.median, values.maximum)]


def _coupling(found: Coupling, units: int) -> list[str]:
    return [
        "none" if found.correlation is None else f"{found.correlation:+.3f}",
        *_spread(found.unit_correlations, "+.3f"),
        f"{found.units_above_half} of {units}",
        f"{found.mean_sum:.3f}",
        f"{found.largest_gap:.3%}",
    ]


def _gradients(layers: list[LayerReport]) -> Iterator[list[str]]:
    longest = max(len(layer.gradient_by_distance) for layer in layers)
    distances = [steps for steps in _DISTANCES if steps < longest]
    yield ["", "from the loss", *(f"{steps} back" for steps in distances)]
    for layer in layers:
        norms = layer.gradient_by_distance
        reach = (f"{norms[steps]:.1e}" if steps < len(norms) else "" for steps in distances)
        yield [layer.name, f"{layer.gradient_norm:.1e}", *reach]


def _training(report: Report) -> Iterator[list[str]]:
    yield ["", "mean gradient norm", "largest", "steps clipped"]
    if history := report.history:
        steps = np.diff([0, *(now.step for now in history)])
        norm = np.average([now.gradient_norm for now in history], weights=steps)
        clipped = np.average([now.clipped_share for now in history], weights=steps)
        largest = max(now.largest_gradient_norm for now in history)
        yield [f"{history[-1].step:,} steps", f"{norm:.3g}", f"{largest:.3g}", f"{clipped:.1%}"]
