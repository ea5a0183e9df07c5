"""Steps, validation and early stopping."""

import itertools
import math
import time
from collections.abc import Callable, Iterator

import numpy as np

from zoo import runtime
from zoo.console import say
from zoo.errors import InputError
from zoo.heads.objective import Objective
from zoo.options import TrainingOptions
from zoo.training.history import VALIDATIONS, Checkpoint, Ending
from zoo.training.optimizer import learning_rate
from zoo.training.progress import Progress
from zoo.training.step import TrainStep


def fit(
    objective: Objective,
    options: TrainingOptions,
    record: Callable[[Checkpoint], None],
    validations: int = VALIDATIONS,
) -> tuple[Checkpoint, Ending]:
    """Trains, leaves the model with the weights that validated best, and returns that moment."""
    steps = _total_steps(objective, options)
    every = options.eval_every or math.ceil(steps / validations)
    best, best_weights, waited = None, None, 0
    ending: Ending = "finished"
    try:
        with Progress(steps) as progress:
            for now in _checkpoints(objective, options, steps, every, progress):
                record(now)
                if best is None or objective.merit(now.valid) > objective.merit(best.valid):
                    best, best_weights, waited = now, objective.model.get_weights(), 0
                else:
                    waited += 1
                progress.validated(now.train_loss, now.valid, is_best=now is best)
                if waited >= options.patience and now.step < steps:
                    say(f"stopping early: no gain in {waited} validations")
                    ending = "stopped early"
                    break
    except (InputError, KeyboardInterrupt) as reason:
        if best is None:
            raise
        ending = "diverged" if isinstance(reason, InputError) else "interrupted"
        say(str(reason) or ending)
    assert best is not None
    objective.model.set_weights(best_weights)
    objective.finish()
    return best, ending


def _total_steps(objective: Objective, options: TrainingOptions) -> int:
    if options.max_steps and not options.epochs:
        return options.max_steps
    steps = (options.epochs or objective.default_epochs) * objective.steps_per_epoch
    return min(steps, options.max_steps or steps)


def _checkpoints(
    objective: Objective, options: TrainingOptions, steps: int, every: int, progress: Progress
) -> Iterator[Checkpoint]:
    """Takes all the steps, pausing at each validation."""
    random = np.random.default_rng(options.seed)
    batches = itertools.chain.from_iterable(objective.epoch(random) for _ in itertools.count())
    train_step = TrainStep(objective, options)
    for first in range(1, steps + 1, every):
        results, tokens, clock = [], 0, [time.perf_counter()]
        for step in range(first, min(first + every, steps + 1)):
            (batch, count), rate = next(batches), learning_rate(options, step, steps)
            if step == 1:
                runtime.backend().require_agreement(batch)
            results.append(train_step(batch, rate))
            _check_finite(sum(results[-1]), step)
            tokens += count
            clock.append(time.perf_counter())
            progress.advance(count, clock[-1] - clock[-2])
        seconds = clock[-1] - clock[0]
        valid = objective.validate()
        _check_finite(sum(valid.values()), step)
        loss, norm = np.mean(results, axis=0).tolist()
        largest = max(size for _, size in results)
        clipped = sum(0 < options.clip_norm < size for _, size in results) / len(results)
        epoch = step / objective.steps_per_epoch
        yield Checkpoint(step, epoch, rate, loss, norm, largest, clipped, tokens, seconds, valid)


def _check_finite(value: float, step: int) -> None:
    if not math.isfinite(value):
        raise InputError(f"training diverged at step {step:,}; lower --learning-rate")
