"""What every task goes through, from its options to a saved and reloaded model."""

import shlex
import signal
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast

import zoo
from tasks.claims import claimed
from tasks.record import Record, digest
from zoo import runtime
from zoo.console import say
from zoo.data import tfds
from zoo.data.writing import write_text
from zoo.options import EncoderOptions
from zoo.serving import folder
from zoo.serving.card import CARD, model_card
from zoo.serving.loading import Stored
from zoo.text.tokenizer import Tokenizer
from zoo.training import run
from zoo.training.checkpoint import CHECKPOINT
from zoo.training.history import VALIDATIONS, Ending
from zoo.training.interruption import Interruption
from zoo.types import Metrics

if TYPE_CHECKING:
    from zoo.heads.objective import Objective
    from zoo.heads.predictor import Predictor

Model = TypeVar("Model", bound="Predictor")
TaskOptions = TypeVar("TaskOptions", bound=run.RunOptions)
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
    source: Stored | None = None
    """The model that `--pretrained` names."""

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

    def content(self, split: str) -> Iterable[Any]:
        """A split's examples, without anything that says where they came from."""
        return self.splits[split]

    def record(self, options: TaskOptions) -> Record:
        """What decides a run on this data."""
        return Record.of(self.name, options, self._digests)

    @classmethod
    def read(cls, options: TaskOptions) -> Self:
        """The task, with the splits that a data set brings."""
        sources = {name: getattr(options, name) for name in ("train", "valid", "test")}
        if any(map(tfds.is_tfds, sources.values())):
            # Reading runs TensorFlow, whose threads can be set only before that.
            runtime.start(cls.with_model_defaults(options).units, options.threads, options)
            options = replace(options, **tfds.with_splits(sources))
        return cls(options)

    @classmethod
    def run(cls, options: TaskOptions) -> Result[Model]:
        """Claims a folder, reads the data, and trains one model."""
        options = cls.with_model_defaults(options)
        name = f"{cls.name.replace('_', '-')}-{options.name}"
        with claimed(options.out, name, options.resume) as out:
            task = cls.read(options)
            return task.train(task.options, out)

    def train(
        self, options: TaskOptions, out: Path, validations: int = VALIDATIONS
    ) -> Result[Model]:
        """Trains in a claimed folder, from where any run in it stopped.

        `--eval-every` overrides `validations`.
        """
        record = self.record(options)
        if earlier := Record.read(out):
            earlier.require_same(record, out)
        else:
            record.write(out)
        say(f"folder  {out}")
        dtype, interruption, best = run.start(options), Interruption(), Metrics()
        if not (ending := earlier and earlier.ending):
            with interruption:
                best, ending = self._fit(options, dtype, out, validations, interruption)
        if ending == "interrupted":
            again = shlex.join(
                ["python", "-m", f"tasks.{self.name}", "--resume", "--out", str(out)]
            )
            say(f"interrupted; to go on: {again}")
        else:
            record.write(out, ending)
            (out / CHECKPOINT).unlink(missing_ok=True)

        # The figures are those of the model that users will load, in float32.
        model, counts = cast("Model", zoo.load(out)), self.counts()
        if interruption.signal or ending == "interrupted":
            metrics, notes, ending = {"valid": best}, Notes(), "interrupted"
        else:
            say(f"scoring all {sum(counts.values()) - counts['train']:,} held-out {model.unit}s")
            held_out = (name for name in self.splits if name != "train")
            metrics = {name: model.measure(self.splits[name]) for name in held_out}
            notes = self.notes(model)
        parameters, unit = model.keras_model.count_params(), model.loss_unit or model.unit
        card = model_card(model.task, parameters, unit, self.origin(), options, metrics)
        write_text(out / CARD, card)
        if interruption.signal == signal.SIGTERM:
            sys.exit(128 + signal.SIGTERM)
        examples = {name: counts.get(name, 0) for name in ("train", "valid", "test")}
        return Result(
            model, out, examples, metrics["valid"], metrics.get("test", {}), notes, ending
        )

    def _fit(
        self, options: TaskOptions, dtype: str, out: Path, validations: int, stop: Interruption
    ) -> tuple[Metrics, Ending]:
        """Saves the best weights, and returns their figures."""
        from zoo.training.loop import Loop

        with runtime.backend().on_devices(options):
            record = self.record(options)
            runtime.backend().require_agreement(repr((record.deciding(), record.data)))
            model = self.model(options, dtype)
            best, ending = Loop(self.objective(model, options), options, out, validations).fit(stop)
            say(f"keeping the weights of step {best.step:,}")
            folder.save(model, out)
        return best.valid, ending

    @cached_property
    def _digests(self) -> dict[str, str]:
        parts = {f"--{name} data": self.content(name) for name in self.splits}
        vectors = self.vectors.values() if isinstance(self.vectors, dict) else [self.vectors]
        parts |= {"tokens": [self.tokenizer.config], "--vectors": vectors}
        if self.source:
            parts["--pretrained"] = self.source.weights.values()
        return {name: digest(items) for name, items in parts.items()}
