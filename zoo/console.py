"""Messages for people. They go to standard error, so that standard output carries only results."""

from rich.console import Console

from zoo.types import Metrics

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would act on."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    """Like `printable`, but line breaks and tabs stay as they are."""
    return "".join(char if char in "\n\t" else printable(char) for char in text)


def say(message: str) -> None:
    """Prints one line."""
    console.print(printable(message))


def figures(metrics: Metrics) -> str:
    """Metrics on one line."""
    return "  ".join(f"{name} {value:.4f}" for name, value in metrics.items())
