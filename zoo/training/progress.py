"""What a run shows while it trains."""

import time
from datetime import timedelta
from typing import Self

from rich import progress

from zoo.console import console, figures, say
from zoo.types import Metrics


class Progress:
    """A line for each validation, and a bar on a terminal, with the speed and the time left."""

    def __init__(self, steps: int, done: int) -> None:
        self._steps, self._done, self._first, self._tokens = steps, done, done + 1, 0
        self._started = self._seconds = 0.0
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.description}"),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=steps)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def advance(self, tokens: int, seconds: float) -> None:
        """Counts one step of this many real tokens. The first, which compiles, is not timed."""
        self._done += 1
        if self._done == self._first:
            self._started = time.perf_counter()
        else:
            self._tokens, self._seconds = self._tokens + tokens, self._seconds + seconds
        self._bar.update(self._task, completed=self._done, description=self._pace())

    def validated(self, loss: float, valid: Metrics, is_best: bool) -> None:
        """Reports a validation; a star marks the best so far."""
        step = f"{self._done:>{len(str(self._steps))}}/{self._steps}"
        pace = "" if console.is_terminal else f"  {self._pace()}"
        say(f"{step}  train {loss:.4f}  valid {figures(valid)} {'*' if is_best else ' '}{pace}")

    def _pace(self) -> str:
        """The speed is that of training alone; the time left includes validations."""
        if self._done <= self._first:
            return ""
        each = (time.perf_counter() - self._started) / (self._done - self._first)
        left = timedelta(seconds=round(each * (self._steps - self._done)))
        return f"{self._tokens / self._seconds:,.0f} tokens/s, {left} left"
