"""A task's training, validation and test data."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from zoo.console import say

Data = TypeVar("Data")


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


def say_recurring(splits: Mapping[str, Iterable[Any]], what: str) -> None:
    """Says how many held-out items, which must be hashable, are in training too."""
    held_out = {name: list(own) for name, own in splits.items() if name != "train"}
    seen = set().union(*held_out.values()).intersection(splits["train"])
    counts = (
        f"{sum(map(seen.__contains__, own)):,} of {len(own):,} in {name}"
        for name, own in held_out.items()
    )
    say(f"repeats {what} that training has too: {', '.join(counts)}")
