"""Labelled texts, from any source that a user may give."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from zoo.data.columns import Columns
from zoo.data.files import saveable
from zoo.data.folders import read_folders
from zoo.data.labels import (
    UNSEEN,
    classes_of,
    is_known,
    is_number,
    label_ids,
    label_key,
    missing_labels,
)
from zoo.data.tables import open_table
from zoo.data.tfds import text_feature
from zoo.errors import InputError
from zoo.options import TableOptions

Source = str | os.PathLike[str] | Iterable[tuple[str, object]]
"""A file, a folder for each class, or (text, label) pairs."""


@dataclass(frozen=True)
class Labelled:
    """Texts with their labels as they were written, and a phrase that says where from."""

    texts: list[str]
    labels: list[str]
    origin: str

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(self.texts, self.labels, strict=True)

    def describe(self, classes: Sequence[str]) -> str:
        """How many there are, where from, and how many cannot be right among these classes."""
        unseen = np.count_nonzero(label_ids(self.labels, classes) == UNSEEN)
        note = f"; {unseen:,} have a label that training lacks" if unseen else ""
        return f"{len(self):,} texts: {self.origin}{note}"

    def classes(self) -> list[str]:
        """The classes to train on. Labels that cannot be meant as classes are refused."""
        classes = classes_of(self.labels)
        ids = label_ids(self.labels, classes)
        counts, sizes = np.bincount(ids), np.bincount(ids, [len(text) for text in self.texts])
        words = [index for index, label in enumerate(classes) if not is_number(label)]
        if len(classes) < 2:
            problem = f"has only the class {classes[0]!r}; add examples of another, or check"
        elif len(classes) > max(len(self) // 2, 20):
            problem = f"has {len(classes):,} different labels in {len(self):,} rows; check"
        elif not sizes.all():
            problem = f"has no text for the class {classes[sizes.argmin()]!r}; remove it, or check"
        elif len(classes) - len(words) > 1 and len(words) == counts[words].sum() > 0:
            problem = f"has {classes[words[0]]!r} once among numeric labels; correct it, or check"
        else:
            return classes
        raise InputError(f"{self.origin} {problem} --text-column and --label-column")

    def hold_out(self, share: float, seed: int) -> tuple["Labelled", "Labelled"]:
        """The rest, and `share` of each class: at least one text of it, but never all.

        Copies of a text stay on one side, so that remembering earns no validation score.
        """
        classes: dict[str, dict[str, None]] = {}
        for text, label in self:
            classes.setdefault(label_key(label), {})[text] = None
        random = np.random.default_rng(seed)
        held: set[str] = set()
        needed: set[str] = set()
        for _, distinct in sorted(classes.items()):
            texts = list(distinct)
            count = min(max(round(share * len(texts)), 1), len(texts) - 1)
            order = random.permutation(len(texts))
            held.update(texts[index] for index in order[:count])
            needed.add(texts[order[-1]])
        held -= needed
        if not held:
            raise InputError(
                f"{self.origin} has too few texts to hold some out; add more, or give --valid"
            )
        return (
            self._where(lambda text: text not in held, self.origin),
            self._where(held.__contains__, "held out from training"),
        )

    def _where(self, wanted: Callable[[str], bool], origin: str) -> "Labelled":
        kept = [index for index, text in enumerate(self.texts) if wanted(text)]
        return Labelled([self.texts[i] for i in kept], [self.labels[i] for i in kept], origin)


def read_labelled(source: Source, options: TableOptions, classes: Sequence[str] = ()) -> Labelled:
    """The examples of a source. Given a model's `classes`, some labels must be among them."""
    if not isinstance(source, str | os.PathLike):
        pairs, origin = _checked(source), "the examples in memory"
    elif Path(source).is_dir():
        pairs, origin = list(read_folders(Path(source), options.encoding)), str(source)
    else:
        pairs, origin = _read_table(Path(source), options, classes)
    missing = missing_labels(label for _, label in pairs)
    kept = [(text.strip(), label) for text, label in pairs if label not in missing]
    if not kept:
        raise InputError(
            f"no labelled text in {origin}; give a table with a text and a label in each row, "
            "or a folder that holds one folder of text files for each class"
        )
    if len(kept) < len(pairs):
        origin += f", less {len(pairs) - len(kept):,} without a label"
    examples = Labelled([text for text, _ in kept], [label for _, label in kept], origin)
    if classes and np.all(label_ids(examples.labels, classes) == UNSEEN):
        raise InputError(
            f"{origin} has labels such as {examples.labels[0][:30]!r}, but the model's are "
            f"{', '.join(map(repr, classes[:8]))}; use the same labels, or check --label-column"
        )
    return examples


def _checked(examples: Iterable[tuple[str, object]]) -> list[tuple[str, str]]:
    pairs = []
    for number, example in enumerate(examples, 1):
        if isinstance(example, str) or len(example) != 2 or not isinstance(example[0], str):
            raise InputError(f"example {number} is not a (text, label) pair with a str as its text")
        text, label = example
        is_missing = label is None or (isinstance(label, float | np.floating) and np.isnan(label))
        pairs.append((saveable(text), "" if is_missing else str(label)))
    return pairs


def _read_table(
    path: Path, options: TableOptions, classes: Sequence[str]
) -> tuple[list[tuple[str, str]], str]:
    text = options.text_column or text_feature(path)
    table = open_table(
        path, Columns(text, options.label_column, partial(is_known, classes)), options
    )
    return table.pairs(), table.origin
