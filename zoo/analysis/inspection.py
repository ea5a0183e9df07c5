"""Running a model over texts, and gathering what happened inside it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from zoo import runtime
from zoo.analysis.layers import LayerReport, LayerTally
from zoo.analysis.probe import probe
from zoo.data.batching import Indices, inference_batches, pad
from zoo.errors import InputError
from zoo.heads.inspection import Example, Inspection, Passage
from zoo.heads.predictor import Predictor
from zoo.options import INSPECTED_TOKENS
from zoo.training.history import Validation
from zoo.types import Batch, Tree

_SHOWN_TEXTS = 12


@dataclass(frozen=True)
class Colouring:
    """The first texts with what the model did to them. `Inspection` describes the fields."""

    legend: str
    strongest: float | None
    joined: bool
    passages: list[Passage]


@dataclass(frozen=True)
class Report:
    """What `python -m zoo inspect` finds, as its JSON has it."""

    task: str
    model: str
    parameters: int
    texts: int
    tokens: int
    reached_limit: bool
    """Whether there may be more texts than these."""
    layers: list[LayerReport]
    history: list[Validation]
    text: Colouring


def inspect(
    model: Predictor,
    texts: Iterable[Any],
    history: Sequence[Validation] = (),
    most_tokens: int = INSPECTED_TOKENS,
) -> Report:
    """Reads texts until they have `most_tokens` tokens. A lone string is one text."""
    view = model.inspection()
    examples = view.examples([texts] if isinstance(texts, str) else texts, most_tokens)
    if not examples:
        raise InputError("there is no text to inspect; give a file with a text on each line")
    tallies = [
        LayerTally(layer, name, level)
        for name, stack in view.stacks.items()
        for level, layer in stack.directions()
    ]

    def look(batch: Tree) -> Tree:
        return probe(lambda: view.read(batch), [own.layer for own in tallies], batch["directions"])

    width = max(tally.layer.cell.units for tally in tallies)
    shapes = view.shapes | {"directions": keras.KerasTensor((None, width), "float32")}
    run, passages = runtime.backend().traced(look, shapes, model.keras_model.variables), {}
    for indices, batch in _batches(view, examples, width):
        traces, values = keras.tree.map_structure(np.asarray, run(batch))
        for tally, trace in zip(tallies, traces, strict=True):
            tally.add(trace)
        for index, row in zip(indices.tolist(), values, strict=False):
            if index < _SHOWN_TEXTS:
                passages[index] = view.passage(examples[index], row)
    tokens = sum(len(example.tokens) for example in examples)
    shown = [passages[index] for index in sorted(passages)]
    return Report(
        model.task,
        model.options.name,
        model.keras_model.count_params(),
        len(examples),
        tokens,
        tokens >= most_tokens,
        [tally.result() for tally in tallies],
        list(history),
        Colouring(view.legend, view.strongest, view.joined, shown),
    )


def _batches(
    view: Inspection, examples: list[Example], width: int
) -> Iterator[tuple[Indices, Batch]]:
    padded_size = runtime.backend().padded_size
    costs = [view.token_cost * max(map(len, example.arrays.values())) for example in examples]
    for indices in inference_batches(costs):
        rows, batch = padded_size(len(indices)), Batch()
        for name in view.shapes:
            own = [examples[index].arrays[name] for index in indices]
            batch[name] = pad(own, rows, padded_size(max(map(len, own))))
        # Each text has its own direction, whichever batch it is in.
        signs = [np.random.default_rng(index).choice([-1, 1], width) for index in indices]
        yield indices, batch | {"directions": np.resize(signs, (rows, width)).astype(np.float32)}
