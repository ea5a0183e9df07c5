"""Pairs of a source text and its target, from any place that a user may give."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo.data.files import read_lines, saveable
from zoo.data.pair_columns import PairColumns
from zoo.data.pronunciations import is_dictionary, read_entries
from zoo.data.tables import has_table_name, is_binary, open_table
from zoo.errors import InputError
from zoo.options import PairOptions

FilePath = str | os.PathLike[str]
PairSource = FilePath | Iterable[tuple[str, str]]
"""A table, a file of sources, or (source, target) pairs."""

OUTER_SPACE = " \t\r\n\u00a0\u3000\ufeff"
"""What is dropped from both ends of a source or a target, in training and afterwards alike."""


@dataclass(frozen=True)
class Pairs:
    """Sources with their targets, and a phrase that says where from. A source may repeat."""

    sources: list[str]
    targets: list[str]
    origin: str

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(self.sources, self.targets, strict=True)

    def references(self) -> dict[str, list[str]]:
        """Each distinct source, with its distinct targets."""
        grouped: dict[str, list[str]] = {}
        for source, target in dict.fromkeys(self):
            grouped.setdefault(source, []).append(target)
        return grouped

    def hold_out(self, share: float, seed: int) -> tuple["Pairs", "Pairs"]:
        """The rest, and the pairs of `share` of the sources, whatever their case and spacing."""
        keys = {source: "".join(source.casefold().split()) for source in self.sources}
        distinct = sorted(set(keys.values()))
        if len(distinct) < 2:
            raise InputError(
                f"{self.origin} has too few sources to hold some out; add more, or give --valid"
            )
        count = min(max(round(share * len(distinct)), 1), len(distinct) - 1)
        held = {distinct[i] for i in np.random.default_rng(seed).permutation(len(distinct))[:count]}
        return (
            self.where(lambda source, _: keys[source] not in held, self.origin),
            self.where(lambda source, _: keys[source] in held, "held out from training"),
        )

    def sample(self, most: int) -> "Pairs":
        """The pairs of at most this many sources, evenly spread."""
        sources = list(self.references())
        kept = set(sources[:: -(-len(sources) // most)])
        return self.where(lambda source, _: source in kept, self.origin)

    def where(self, wanted: Callable[[str, str], bool], origin: str) -> "Pairs":
        """The pairs for which `wanted(source, target)` holds."""
        kept = [i for i, is_kept in enumerate(map(wanted, self.sources, self.targets)) if is_kept]
        return Pairs([self.sources[i] for i in kept], [self.targets[i] for i in kept], origin)


def read_pairs(source: PairSource, targets: FilePath | None, options: PairOptions) -> Pairs:
    """`targets` names a file whose lines answer those of `source`."""
    if not isinstance(source, str | os.PathLike):
        return as_pairs(_checked(source), "the pairs in memory")
    path, columns = Path(source), PairColumns(options.source_column, options.target_column)
    if targets is not None:
        return _aligned(path, Path(targets), options.encoding)
    lines = None if has_table_name(path) else read_lines(path, options.encoding)
    if lines and is_dictionary(path, lines):
        lines = list(map("\t".join, read_entries("\n".join(lines))))
    try:
        table = open_table(path, columns, options, lines=lines)
        return as_pairs(table.pairs(), table.origin)
    except InputError as error:
        if lines is None or any("\t" in line for line in lines):
            raise
        raise InputError(
            f"{error}. If it holds only sources, name the targets' file with --train-target, "
            "--valid-target or --test-target"
        ) from None


def read_sources(path: Path, encoding: str) -> list[str]:
    """The lines of a file, or the distinct words of a dictionary."""
    lines = read_lines(path, encoding)
    return list(dict(read_entries("\n".join(lines)))) if is_dictionary(path, lines) else lines


def as_pairs(given: list[tuple[str, str]], origin: str) -> Pairs:
    """Trims and composes the texts, and leaves out the pairs that lack one."""
    cleaned = ([unicodedata.normalize("NFC", t).strip(OUTER_SPACE) for t in pair] for pair in given)
    kept = [pair for pair in cleaned if all(map(str.strip, pair))]
    if not kept:
        raise InputError(
            f"no pair in {origin}; give a table with a source and a target in each row"
        )
    if len(kept) < len(given):
        origin += f", less {len(given) - len(kept):,} with an empty side"
    return Pairs([source for source, _ in kept], [target for _, target in kept], origin)


def _aligned(path: Path, target_path: Path, encoding: str) -> Pairs:
    for own in filter(is_binary, (path, target_path)):
        raise InputError(f"{own} is not a file of lines; give one table that holds both sides")
    sources, targets = (read_lines(own, encoding) for own in (path, target_path))
    if len(sources) != len(targets):  # blank lines at the end shift nothing
        sources, targets = ("\n".join(own).rstrip().split("\n") for own in (sources, targets))
    if len(sources) != len(targets):
        raise InputError(
            f"{path} has {len(sources):,} lines but {target_path} has {len(targets):,}; "
            "each source needs its target on the line of the same number"
        )
    return as_pairs(list(zip(sources, targets, strict=True)), f"{path} and {target_path}")


def _checked(examples: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    pairs = []
    for number, pair in enumerate(examples, 1):
        if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(t, str) for t in pair):
            raise InputError(f"example {number} is not a (source, target) pair of str")
        pairs.append((saveable(pair[0]), saveable(pair[1])))
    return pairs
