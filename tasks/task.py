"""What every task goes through, from its options to a saved and reloaded model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

import zoo
from zoo import runtime
from zoo.console import say
from zoo.options import EncoderOptions
from zoo.serving import folder
from zoo.serving.card import model_card
from zoo.text.tokenizer import Tokenizer
from zoo.training import run
from zoo.training.history import VALIDATIONS, Ending
from zoo.types import Metrics

if TYPE_CHECKING:
    from zoo.heads.objective import Objective
    from zoo.heads.predictor import Predictor

Model = TypeVar("Model", bound="Predictor")
TaskOptions = TypeVar("TaskOptions", bound=run.RunOptions)
Data = TypeVar("Data")
Notes = dict[str, str | Metrics]


@dataclass(frozen=True)
class Result(Generic[Model]):
    """A finished run: the model as loaded from its folder, and its figures."""

    model: Model
    folder: Path
    examples: dict[str, int]
    valid: Metrics
    test: Metrics
    notes: Notes
    """What else the task has to show, by name."""
    ending: Ending


class Task(ABC, Generic[TaskOptions, Model]):
    """Data that has been read, split and tokenised, and on which any number of models can train.

    Making one loads no framework. The methods take `self.options`, or a variant of them.
    """

    name: ClassVar[str]
    options_type: ClassVar[Any]
    sample: ClassVar[str]
    """A text for the command that a run suggests next."""

    options: TaskOptions
    """With the defaults that follow from the data."""
    metric: str
    """The validation figure that chooses the weights."""
    splits: dict[str, Any]
    tokenizer: Tokenizer
    vectors: Any

    @abstractmethod
    def __init__(self, options: TaskOptions) -> None: ...

    @abstractmethod
    def model(self, options: TaskOptions, dtype: str) -> Model:
        """An untrained model. This reads and assigns no weight."""

    @abstractmethod
    def objective(self, model: Model, options: TaskOptions) -> "Objective":
        """Gives the model its starting weights, and describes it."""

    @staticmethod
    def with_model_defaults(options: TaskOptions) -> TaskOptions:
        """The options with those defaults that need no data."""
        return options

    def encoder(self, options: TaskOptions) -> EncoderOptions:
        """The encoder's options, with the embedding size settled."""
        return run.sized_for(self.vectors, options)

    def counts(self) -> dict[str, int]:
        """The number of examples in each split that there is."""
        return {name: len(data) for name, data in self.splits.items()}

    def origin(self) -> str:
        """Where the training data came from."""
        return str(self.splits["train"].origin)

    def notes(self, model: Model) -> Notes:
        """What to show of a trained model, beside its figures."""
        return {}

    @classmethod
    def run(cls, options: TaskOptions) -> Result[Model]:
        """Claims a folder, reads the data, and trains one model."""
        options = cls.with_model_defaults(options)
        name = f"{cls.name.replace('_', '-')}-{run.model_name(options)}"
        with folder.claimed(options.out, name) as out:
            task = cls(options)
            return task.train(task.options, out)

    def train(
        self, options: TaskOptions, out: Path, validations: int = VALIDATIONS
    ) -> Result[Model]:
        """Trains a model into an empty folder. `--eval-every` overrides `validations`."""
        dtype = run.start(options)
        with runtime.backend().on_devices(options):
            runtime.backend().require_agreement(self.tokenizer.config, _numbers(options))
            model = self.model(options, dtype)
            objective = self.objective(model, options)
            ending = run.train_with_history(objective, options, out / folder.HISTORY, validations)
            folder.save(model, out)
        del objective

        # The figures are those of the model that users will load, in float32.
        model, counts = cast("Model", zoo.load(out)), self.counts()
        say(f"scoring all {sum(counts.values()) - counts['train']:,} held-out {model.unit}s")
        metrics = {name: model.measure(own) for name, own in self.splits.items() if name != "train"}
        parameters, unit = model.keras_model.count_params(), model.loss_unit or model.unit
        card = model_card(model.task, parameters, unit, self.origin(), options, metrics)
        (out / folder.CARD).write_text(card, "utf-8")
        examples = {name: counts.get(name, 0) for name in ("train", "valid", "test")}
        test = metrics.get("test", {})
        return Result(model, out, examples, metrics["valid"], test, self.notes(model), ending)


def _numbers(options: run.RunOptions) -> dict[str, Any]:
    """What processes that train together must share. Their paths may differ."""
    given = vars(options) | {"process": None, "threads": None}
    numbers = {name: value for name, value in given.items() if isinstance(value, int | float)}
    return numbers | vars(options.part(EncoderOptions))


def read_splits(
    train: Data,
    options: Any,
    read: Callable[[Any], Data],
    hold_out: Callable[[], tuple[Data, Data]],
) -> dict[str, Data]:
    """The data by split: `options.valid` or else what is held out, and any `options.test`."""
    train, valid = hold_out() if options.valid is None else (train, read(options.valid))
    test = {} if options.test is None else {"test": read(options.test)}
    return {"train": train, "valid": valid, **test}
