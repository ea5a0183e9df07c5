"""The loop in plain Python: for eager execution, other backends, and as the tests' oracle."""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops, tree

from zoo.types import Tree

LoopBody = Callable[[Tree, Tree], tuple[Tree, Tree]]


class Tape(NamedTuple):
    """Marks those of a scan's ys that only another scan will read, and so need no stacking."""

    steps: Tree


def scan(body: LoopBody, carry: Tree, xs: Tree, reverse: bool) -> tuple[Tree, Tree]:
    """Runs `carry, y = body(carry, x)` along the first axis of `xs`, and stacks the ys by time."""
    order = slice(None, None, -1 if reverse else 1)
    ys = []
    for x in list(zip(*map(ops.unstack, tree.flatten(xs)), strict=True))[order]:
        carry, y = body(carry, tree.pack_sequence_as(xs, x))
        ys.append(y)
    return carry, tree.map_structure(lambda *steps: ops.stack(steps), *ys[order])
