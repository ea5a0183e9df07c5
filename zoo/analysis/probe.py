"""A model's gates and gradients as tensors, from the same steps that train it."""

from collections.abc import Callable, Sized
from typing import NamedTuple

from keras import ops

from zoo.layers.engine import primitives, time_step
from zoo.layers.recurrent import Recurrent, Unrolled, observing
from zoo.types import Named, Tensor, Tree

_TINY = 1e-30


class Trace(NamedTuple):
    """What one layer did in one direction. Everything is [time, batch, …]."""

    real: Tensor
    gates: Named
    keep: list[Tensor]
    """The share of its state that each unit kept; empty if the cell does not say."""
    reach: Tensor
    """The log of the norm that a gradient of norm 1 on the last output has at each step's state."""
    slopes: Tensor
    """The squared norm of the loss's gradient at each step's output."""


def probe(
    read: Callable[[], tuple[Tensor, Tensor]], layers: list[Recurrent], directions: Tensor
) -> tuple[list[Trace], Tensor]:
    """Traces `layers` while `read` gives a loss, and returns its second result too.

    `directions`: [batch, at least units], in which each row's last outputs are pushed.
    """
    seen: dict[Recurrent, Unrolled] = {}

    def record(layer: Recurrent, run: Unrolled) -> Unrolled:
        return seen.setdefault(layer, run)

    with observing(record):
        _, values = read()

    def loss(nudges: list[Tensor]) -> Tensor:
        by_layer = dict(zip(layers, nudges, strict=True))
        with observing(lambda layer, run: _nudged(run, by_layer[layer], layer.reverse)):
            return read()[0]

    zeros = [ops.zeros_like(seen[layer].outputs) for layer in layers]
    slopes = primitives.vjp(loss, zeros, ops.ones(()))
    rows = zip(layers, slopes, strict=True)
    return [_trace(seen[layer], layer.reverse, own, directions) for layer, own in rows], values


def stage_name(name: str, number: int, stages: Sized) -> str:
    """A gate's or a block's name, numbered if the cell has several products in a time step."""
    return f"{name} {number}" if len(stages) > 1 else name


def _nudged(run: Unrolled, nudge: Tensor, reverse: bool) -> Unrolled:
    """The final state holds the last output again, and a head may read it there."""
    count = ops.cumsum(run.real, axis=0)
    is_last = run.real * ops.cast(count == (1 if reverse else count[-1]), run.real.dtype)
    final = (run.final[0] + ops.sum(nudge * is_last, axis=0), *run.final[1:])
    return run._replace(outputs=run.outputs + nudge, final=final)


def _trace(run: Unrolled, reverse: bool, slopes: Tensor, directions: Tensor) -> Trace:
    def forwards(old: Tree, now: Tree) -> tuple[Tree, Tree]:
        x, shares = now
        new, entered = time_step(run.stages, x, old, shares)
        gates, keeps, ones = {}, [], ops.ones_like(old[0])
        for number, (stage, given) in enumerate(zip(run.stages, entered, strict=True), 1):
            step = stage.apply(x, *given, stage.params)
            for name, gate in step.gates.items():
                gates[stage_name(name, number, run.stages)] = gate * ones
            keeps += [] if step.keep is None else [step.keep * ones]
        if len(keeps) < len(run.stages):
            return new, (old, gates, [])
        # Zoneout holds some of the state too.
        return new, (old, gates, [1 - shares[0] * (1 - ops.prod(ops.stack(keeps), axis=0))])

    def backwards(carry: Tree, now: Tree) -> tuple[Tree, Tensor]:
        (gradient, level), (x, shares, old) = carry, now
        gradient = primitives.vjp(lambda s: time_step(run.stages, x, s, shares)[0], old, gradient)
        gradient, norm = _unit(gradient)  # or a vanishing gradient would underflow
        return (gradient, level + ops.log(norm)), level

    steps = run.projected, run.updates
    _, (states, gates, keep) = primitives.scan(forwards, run.start, steps, reverse)
    output, *others = map(ops.zeros_like, run.final)
    push, norm = _unit((output + directions[:, : output.shape[-1]], *others))
    _, reach = primitives.scan(backwards, (push, 0 * norm), (*steps, states), not reverse)
    return Trace(run.real[..., 0] > 0, gates, keep, reach, ops.sum(ops.square(slopes), axis=-1))


def _unit(parts: Tree) -> tuple[Tree, Tensor]:
    """[batch, units] parts scaled to a joint norm of 1 in each row, and the [batch] norms."""
    norm = ops.sqrt(sum(ops.sum(ops.square(part), axis=1) for part in parts))
    return tuple(part / ops.maximum(norm, _TINY)[:, None] for part in parts), norm
