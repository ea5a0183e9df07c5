"""Ctrl-C and SIGTERM, held back until a run is at a point from which it can be resumed."""

import signal
import threading
from typing import Any, Self

_DEFAULTS: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
}


class Interruption:
    """Within it, the first signal is only noted. A second has its usual effect."""

    def __init__(self) -> None:
        self.signal: int | None = None
        is_main = threading.current_thread() is threading.main_thread()
        # A program that handles a signal itself goes on doing so.
        self._taken = [
            n for n, usual in _DEFAULTS.items() if is_main and signal.getsignal(n) == usual
        ]

    def __enter__(self) -> Self:
        for number in self._taken:
            signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number in self._taken:
            signal.signal(number, _DEFAULTS[number])

    def _note(self, number: int, _frame: Any) -> None:
        self.signal = number
        self.__exit__()
