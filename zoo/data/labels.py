"""Class labels as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from zoo.types import Ids

UNSEEN = -1

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0{1,2}|\.0+)?")
_MISSING = re.compile(r"|nan|n/?a|null|none|-|#.+")
_POLARITIES = (("negative", "positive"), ("neg", "pos"), ("0", "1"))


def clean_label(label: str) -> str:
    """A label without outer spaces, composed, and with `1.0` as `1`."""
    label = " ".join(unicodedata.normalize("NFC", label).split())
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else label


def label_key(label: str) -> str:
    """Equal for the spellings of one label."""
    plain = clean_label(unicodedata.normalize("NFKC", label)).casefold()
    return plain.rstrip(".") or plain


def text_key(text: str) -> str:
    """Equal for copies of a text, whatever their case, spacing and composition."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def class_names(numbers: Any, names: Sequence[str]) -> Any:
    """The name of a class, or of each in a list, from its number. -1 stands for no label."""
    if isinstance(numbers, list):
        return [class_names(own, names) for own in numbers]
    return names[numbers] if isinstance(numbers, int) and 0 <= numbers < len(names) else None


def is_number(text: str) -> bool:
    """Whether a label or a cell is a plain number."""
    return re.fullmatch(r"[+-]?\d+(\.\d+)?", text.strip()) is not None


def missing_labels(labels: Iterable[str]) -> set[str]:
    """Those that stand for no label: blanks and, among numbers only, `NaN`, `#N/A` and the like."""
    keys = {label: label_key(label) for label in set(labels)}
    markers = {label for label, key in keys.items() if _MISSING.fullmatch(key)}
    others = [key for label, key in keys.items() if label not in markers]
    if len(set(others)) > 1 and all(map(is_number, others)):
        return markers
    return {label for label in markers if not keys[label]}


def classes_of(labels: Iterable[str]) -> list[str]:
    """The distinct labels in their commonest spelling: numbers by value, then words."""
    spellings: dict[str, str] = {}
    for label, _ in sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0])):
        spellings.setdefault(label_key(label), clean_label(label))

    def order(key: str) -> tuple[float, str]:
        return float(key) if is_number(key) else float("inf"), key

    return [spellings[key] for key in sorted(spellings, key=order)]


def label_ids(labels: Sequence[str], classes: Sequence[str]) -> Ids:
    """Each label's place among `classes`, or `UNSEEN`.

    negative/positive, neg/pos and 0/1 stand for each other in files that have no other label.
    """
    ids = {label_key(name): index for index, name in enumerate(classes)}
    keys = {label: label_key(label) for label in set(labels)}
    if tuple(ids) in _POLARITIES:
        spelled = (pair for pair in _POLARITIES if set(keys.values()) <= set(pair))
        ids = {key: index for index, key in enumerate(next(spelled, tuple(ids)))}
    return np.array([ids.get(keys[label], UNSEEN) for label in labels], np.int32)


def is_known(classes: Sequence[str], label: str) -> bool:
    """Whether a label is among `classes`."""
    return bool(label_ids([label], classes)[0] != UNSEEN)
