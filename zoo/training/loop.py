"""Steps, validation, early stopping and checkpoints."""

import itertools
import json
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zoo import runtime
from zoo.console import say
from zoo.errors import InputError
from zoo.heads.objective import Objective
from zoo.options import TrainingOptions
from zoo.training.checkpoint import CHECKPOINT, Arrays, Position, read_checkpoint, write_checkpoint
from zoo.training.history import VALIDATIONS, Ending, Validation, write_history
from zoo.training.interruption import Interruption
from zoo.training.optimizer import learning_rate
from zoo.training.progress import Progress
from zoo.training.step import TrainStep
from zoo.types import Batch

CHECKPOINT_SECONDS = 120


class _DivergenceError(InputError):
    pass


class Loop:
    """Trains in a folder, from its checkpoint if it has one."""

    def __init__(
        self,
        objective: Objective,
        options: TrainingOptions,
        folder: Path,
        validations: int = VALIDATIONS,
    ) -> None:
        self._objective, self._options, self._folder = objective, options, folder
        self._steps = _total_steps(objective, options)
        self._every = options.eval_every or math.ceil(self._steps / validations)
        self._train_step = TrainStep(objective, options)
        self._at = Position(json.dumps(np.random.default_rng(options.seed).bit_generator.state))
        self._best_weights: Arrays = []
        if (folder / CHECKPOINT).exists():
            self._at, state, self._best_weights = read_checkpoint(folder, self._train_step.state())
            self._train_step.restore(state)
            say(f"resuming after step {self._at.step:,}")
        runtime.backend().require_agreement(self._at.step)
        self._progress = Progress(self._steps, self._at.step)

    def fit(self, interruption: Interruption) -> tuple[Validation, Ending]:
        """Leaves the model with the weights that validated best, and returns that moment."""
        try:
            with self._progress:
                ending = self._train(interruption)
        except _DivergenceError as error:
            if not self._at.history:
                raise
            say(str(error))
            ending = "diverged"
        write_history(self._folder, self._at.history)
        self._objective.model.set_weights(self._best_weights)
        self._objective.finish()
        return self._best(), ending

    def _train(self, interruption: Interruption) -> Ending:
        at, batches, saved_at = self._at, self._batches(), time.monotonic()
        while True:
            self._step(batches)
            if at.step == self._steps or at.step % self._every == 0:
                self._validate()
                if at.step == self._steps:
                    return "finished"
                if self._best() not in at.history[-self._options.patience :]:
                    say(f"stopping early: no gain in {self._options.patience} validations")
                    return "stopped early"
            is_stopped, is_due = runtime.backend().in_any_process(
                bool(interruption.signal), time.monotonic() - saved_at > CHECKPOINT_SECONDS
            )
            if is_stopped or is_due or at.step % self._objective.steps_per_epoch == 0:
                write_checkpoint(self._folder, at, self._train_step.state(), self._best_weights)
                saved_at = time.monotonic()
            if is_stopped:
                if not at.history:
                    self._validate()
                return "interrupted"

    def _batches(self) -> Iterator[tuple[Batch, int]]:
        """From where the run stands. An epoch that it is part of the way through is drawn again."""
        at, random = self._at, np.random.default_rng()
        random.bit_generator.state = json.loads(at.random)
        while True:
            for batch in itertools.islice(self._objective.epoch(random), at.steps_in_epoch, None):
                at.steps_in_epoch += 1
                yield batch
            at.random, at.steps_in_epoch = json.dumps(random.bit_generator.state), 0

    def _step(self, batches: Iterator[tuple[Batch, int]]) -> None:
        at, started = self._at, time.perf_counter()
        (batch, tokens), at.step = next(batches), at.step + 1
        if at.step == 1:
            runtime.backend().require_agreement(batch)
        at.results.append(self._train_step(batch, self._rate()))
        self._require_finite(sum(at.results[-1]))
        seconds = time.perf_counter() - started
        at.tokens, at.seconds = at.tokens + tokens, at.seconds + seconds
        self._progress.advance(tokens, seconds)

    def _validate(self) -> None:
        at, valid = self._at, self._objective.validate()
        weights = self._objective.model.get_weights()
        self._require_finite(*valid.values(), *weights)
        losses, norms = np.transpose(at.results)
        now = Validation(
            step=at.step,
            epoch=at.step / self._objective.steps_per_epoch,
            learning_rate=self._rate(),
            train_loss=float(losses.mean()),
            gradient_norm=float(norms.mean()),
            largest_gradient_norm=float(norms.max()),
            clipped_share=float(np.mean(norms > (self._options.clip_norm or math.inf))),
            tokens=at.tokens,
            train_seconds=at.seconds,
            valid=valid,
        )
        at.history, at.results, at.tokens, at.seconds = [*at.history, now], [], 0, 0.0
        if now is self._best():
            self._best_weights = weights
        write_history(self._folder, at.history)
        self._progress.validated(now.train_loss, valid, is_best=now is self._best())

    def _best(self) -> Validation:
        return max(self._at.history, key=lambda moment: self._objective.merit(moment.valid))

    def _rate(self) -> float:
        return learning_rate(self._options, self._at.step, self._steps)

    def _require_finite(self, *values: object) -> None:
        if not all(np.isfinite(np.asarray(own)).all() for own in values):
            raise _DivergenceError(
                f"training diverged at step {self._at.step:,}; lower --learning-rate"
            )


def _total_steps(objective: Objective, options: TrainingOptions) -> int:
    if options.max_steps and not options.epochs:
        return options.max_steps
    steps = (options.epochs or objective.default_epochs) * objective.steps_per_epoch
    return min(steps, options.max_steps or steps)
