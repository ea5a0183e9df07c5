"""Tagged sentences, from any source that a user may give."""

import math
import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoo.data import conll, schemes, token_rows
from zoo.data.columns import Layout, Row, column_of
from zoo.data.files import naming, read_lines, require_small, saveable
from zoo.data.folders import small_files
from zoo.data.jsonl import Records, is_jsonl, records
from zoo.data.sheets import is_workbook
from zoo.data.tables import read_records, read_rows
from zoo.errors import InputError
from zoo.options import MOST_TOKENS, TaggedOptions
from zoo.types import Scheme

TaggedSource = str | os.PathLike[str] | Iterable[tuple[Sequence[str], Sequence[object]]]
"""A file, a folder of files, or (tokens, tags) pairs."""

_RUNS, _LONGEST_RUN = 200, 50


class Example(NamedTuple):
    """One sentence, and a phrase that says where it starts."""

    tokens: list[str]
    tags: list[str]
    place: str


@dataclass(frozen=True)
class Tagged:
    """Sentences, and a phrase that says where they came from."""

    examples: list[Example]
    origin: str
    conllu_column: str | None = None

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[tuple[list[str], list[str]]]:
        return ((example.tokens, example.tags) for example in self.examples)

    @property
    def tokens(self) -> list[list[str]]:
        """Those of each sentence."""
        return [example.tokens for example in self.examples]

    @property
    def tags(self) -> list[list[str]]:
        """Those of each sentence, as they were written."""
        return [example.tags for example in self.examples]

    def scheme(self, given: Scheme | None = None) -> Scheme:
        """The scheme to train with. Tags that cannot be meant as they stand are refused."""
        counts = Counter(chain.from_iterable(self.tags))
        if len(counts) < 2 or len(counts) > max(counts.total() // 10, 200):
            raise InputError(
                f"{self.origin} has {len(counts):,} different tags, such as "
                f"{next(iter(counts))[:30]!r}; check --tag-column"
            )
        typed = sum(bool(schemes.parse(tag).type) for tag in counts)
        strays = [tag for tag in counts if not schemes.is_span_tag(tag)]
        if strays and given != "plain" and (given or typed >= len(strays)):
            stray = min(strays, key=counts.__getitem__)
            place = next(example.place for example in self.examples if stray in example.tags)
            raise InputError(
                f"{place}: this sentence has the tag {stray[:30]!r} among span tags such as O and "
                "B-TYPE; correct it, or pass --scheme plain"
            )
        return given or schemes.recognise(self.tags)

    def hold_out(self, share: float, seed: int) -> tuple["Tagged", "Tagged"]:
        """The rest, and about `share` of the sentences.

        Neighbours share their names, so runs of them stay together, as do copies of a sentence.
        Training keeps an example of every tag.
        """
        size = min(math.ceil(len(self) / _RUNS), _LONGEST_RUN)
        runs = np.random.default_rng(seed).permutation(math.ceil(len(self) / size))
        order = [example for run in runs for example in self.examples[run * size :][:size]]
        last = {tag: example for example in order for tag in set(example.tags)}
        needed = {tuple(example.tokens) for example in last.values()}
        wanted, held = max(round(share * len(self)), 1), set[tuple[str, ...]]()
        copies = Counter(tuple(example.tokens) for example in order)
        for sentence, count in copies.items():
            if wanted > 0 and sentence not in needed:
                held.add(sentence)
                wanted -= count
        if not held:
            raise InputError(
                f"{self.origin} has too few sentences to hold some out; put a blank line after "
                "each, add more, or give --valid"
            )
        sides: dict[bool, list[Example]] = {False: [], True: []}
        for example in self.examples:
            sides[tuple(example.tokens) in held].append(example)
        return replace(self, examples=sides[False]), Tagged(sides[True], "held out from training")


def read_tagged(
    source: TaggedSource, options: TaggedOptions, known: Collection[str] = ()
) -> Tagged:
    """The sentences of a source. Given a model's `known` tags, it must have some of them."""
    if isinstance(source, str | os.PathLike):
        files = small_files(Path(source))
        parts = [_read_file(file, options, set(known)) for file in files] or [Tagged([], "")]
        examples = [example for part in parts for example in part.examples]
        data = replace(parts[0], examples=examples, origin=f"{source}{parts[0].origin}")
    else:
        data = Tagged(list(_from_memory(source)), "the examples in memory")
    data = replace(data, examples=[example for example in data.examples if example.tokens])
    if not data.examples:
        raise InputError(f"no tagged sentence in {data.origin}; give CoNLL, CoNLL-U or JSON Lines")
    if known and set(known).isdisjoint(chain.from_iterable(data.tags)):
        raise InputError(
            f"{data.origin} has tags such as {data.tags[0][0][:30]!r}, but the model's are "
            f"{', '.join(map(repr, list(known)[:8]))}; use the same tags, or check --tag-column"
        )
    return data


def list_key(record: Any, wanted: str | None, names: Sequence[str], flag: str) -> str:
    """The key of a JSON object that is `wanted`, or else has the first of the usual names."""
    items = record.items() if isinstance(record, dict) else ()
    keys = {key.strip().lower(): key for key, value in items if isinstance(value, list)}
    for name in [wanted.lower()] if wanted else names:
        if name in keys:
            return keys[name]
    raise InputError(
        f'no list "{wanted or names[0]}"; write {{"tokens": […], "tags": […]}} on each line, '
        f"or give {flag}"
    )


def checked_tokens(tokens: Any) -> list[str]:
    """A sentence as a caller or a JSON file gave it. Numbers become the words that spell them."""
    if isinstance(tokens, str) or not all(isinstance(t, str | int | float) for t in tokens):
        raise InputError("the tokens are not a list of strings")
    return [saveable(str(token)) for token in tokens]


def _read_file(path: Path, options: TaggedOptions, known: Collection[str]) -> Tagged:
    with naming(path):
        if objects := read_records(path):
            return _from_records(objects, path, options)
        if is_workbook(path) or path.name.lower().endswith((".csv", ".csv.gz")):
            columns = token_rows.TokenColumns(options.token_column, options.tag_column)
            rows = list(read_rows(path, columns, options)[0])
            if layout := columns.by_header(rows):
                return _from_rows(rows, layout, path)
            lines = token_rows.as_conll(rows)
        else:
            lines = read_lines(path, options.encoding)
        if is_jsonl(path) or "".join(lines[:1]).startswith('{"'):
            return _from_records(records(lines), path, options)
        return _from_conll(lines, path, options, known) if any(lines) else Tagged([], "")


def _from_rows(rows: list[Row], layout: Layout, path: Path) -> Tagged:
    examples = []
    for sentence in filter(None, token_rows.sentences(rows, layout)):
        tokens, tags = ([cell.strip() for cell in column_of(sentence, own)] for own in layout[:2])
        with naming(line := f"line {sentence[0].line}"):
            if not all(tokens):
                raise InputError(f"token {tokens.index('') + 1} is blank; fill it in")
            examples.append(_example(tokens, tags, f"{path}, {line}"))
    names = map(rows[layout.start - 1].cell, layout[:2])
    return Tagged(examples, " (tokens in {!r}, tags in {!r})".format(*names))


def _from_conll(
    lines: list[str], path: Path, options: TaggedOptions, known: Collection[str]
) -> Tagged:
    layout = conll.Layout(lines[: conll.HEAD_LINES])
    tokens = layout.token_column(options.token_column)
    tags = layout.tag_column(options.tag_column, tokens, known)
    examples = []
    for sentence in layout.sentences(lines):
        line = f"line {sentence.start + next(iter(sentence.rows), 0)}"
        with naming(line):
            examples.append(
                _example(sentence.column(tokens), sentence.column(tags), f"{path}, {line}")
            )
    if layout.is_conllu:
        return Tagged(examples, f" (CoNLL-U, {conll.CONLLU[tags].upper()})", conll.CONLLU[tags])
    return Tagged(examples, f" (tokens in column {tokens + 1}, tags in {tags + 1})")


def _from_records(objects: Records, path: Path, options: TaggedOptions) -> Tagged:
    examples, size = [], 0
    for number, record in objects:
        with naming(f"line {number}"):
            tokens = list_key(record, options.token_column, conll.TOKEN_NAMES, "--token-column")
            tags = list_key(record, options.tag_column, conll.TAG_NAMES, "--tag-column")
            words = checked_tokens(record[tokens])
            examples.append(_example(words, record[tags], f"{path}, line {number}"))
        require_small(size := size + sum(map(len, words), len(words)), path)
    if not examples:
        return Tagged([], "")
    empty = sum(not example.tokens for example in examples)
    origin = f" (tokens in {tokens!r}, tags in {tags!r})" + f", less {empty:,} empty" * bool(empty)
    return Tagged(examples, origin, tags if tags in conll.CONLLU else None)


def _from_memory(pairs: Iterable[Any]) -> Iterator[Example]:
    for number, pair in enumerate(pairs, 1):
        with naming(place := f"example {number}"):
            if len(pair) != 2 or any(isinstance(part, str) for part in pair):
                raise InputError("expected a list of tokens and a list of tags")
            yield _example(checked_tokens(pair[0]), pair[1], place)


def _example(tokens: list[str], tags: Sequence[object], place: str) -> Example:
    if len(tokens) != len(tags):
        raise InputError(f"{len(tokens)} tokens have {len(tags)} tags; give each token one")
    if len(tokens) > MOST_TOKENS:
        raise InputError(f"a sentence has over {MOST_TOKENS:,} tokens; divide it")
    cleaned = ["" if tag is None else _clean_tag(str(tag)) for tag in tags]
    if not all(cleaned):
        raise InputError(f"token {cleaned.index('') + 1} has no tag; give it one")
    return Example(tokens, cleaned, place)


@cache
def _clean_tag(tag: str) -> str:
    return " ".join(unicodedata.normalize("NFC", saveable(tag)).split())
