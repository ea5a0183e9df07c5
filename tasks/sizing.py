"""Sizing the variants of a comparison to a number of parameters."""

import math
from bisect import bisect_right
from functools import partial
from typing import Any

from tasks.task import Task
from tasks.trials import VALIDATIONS
from zoo.analysis import plan
from zoo.analysis.plan import Settings
from zoo.errors import InputError
from zoo.serving.loading import outline
from zoo.training import history

_WIDEST = 16_384


class Sizer:
    """Gives variants their options. All share the defaults that the data set for the `first`.

    `given` are the options that the user set. Without a `budget`, it is the first variant's size.
    """

    def __init__(
        self, task: Task[Any, Any], given: Settings, first: Settings, budget: int | None
    ) -> None:
        self._task, own = task, plan.own_options(task.options_type)
        self._shared = {
            name: value for name, value in vars(task.options).items() if name not in own
        }
        self._shared |= {name: value for name, value in given.items() if name in own}
        if not given.keys() & {"patience", "eval_every"}:
            self._shared["patience"] *= VALIDATIONS // history.VALIDATIONS
        self.embedding_size: int = task.encoder(task.options).embedding_size or task.options.units
        self.budget = budget or self.count(first, task.options.units)
        if budget and not (given.get("embedding_size") or task.options.vectors):
            self.embedding_size = self._affordable_embedding(first)

    def options(self, variant: Settings, width: int) -> Any:
        """Those of the variant's first run."""
        sizes = {"embedding_size": self.embedding_size, "units": width}
        options = plan.options_of(self._task.options_type, self._shared | sizes | variant)
        return self._task.with_model_defaults(options)

    def count(self, variant: Settings, width: int) -> int:
        """The parameters that training changes."""
        model = outline(partial(self._task.model, self.options(variant, width), "float32"))
        return sum(math.prod(weight.shape) for weight in model.keras_model.trainable_weights)

    def widest(self, variant: Settings) -> int:
        """The most units within the budget."""
        count = partial(self.count, variant)
        found = bisect_right(range(1, _WIDEST + 1), self.budget, key=count)
        # A layer as wide as the embedding may need no projection, and so fit after all.
        size = variant.get("embedding_size", self.embedding_size)
        matching = [n for n in (size, size // 2) if n > found and count(n) <= self.budget]
        if not (found or matching):
            raise InputError(
                f"with one unit, {plan.label(variant)} already has {count(1):,} parameters; raise "
                "--budget, or lower --vocab-size or --embedding-size"
            )
        return max([found, *matching])

    def _affordable_embedding(self, variant: Settings) -> int:
        """The usual size, or less if the token vectors would take over half of the budget."""

        def count(size: int) -> int:
            return self.count(variant | {"embedding_size": size}, 1)

        sizes = range(1, self.embedding_size + 1)
        return max(bisect_right(sizes, self.budget / 2, key=count), 1)
