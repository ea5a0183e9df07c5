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

from zoo.data import conll, schemes
from zoo.data.files import naming, read_text, saveable
from zoo.data.folders import visible_files
from zoo.data.jsonl import is_jsonl, records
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
        path = Path(source)
        files = visible_files(path) if path.is_dir() else [path]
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


def json_list(record: Any, wanted: str | None, names: Sequence[str], flag: str) -> Any:
    """A JSON object's value under the `wanted` key, or else under the first of the usual names."""
    values = (
        {key.strip().lower(): record[key] for key in record} if isinstance(record, dict) else {}
    )
    for name in [wanted.lower()] if wanted else names:
        if isinstance(values.get(name), list):
            return values[name]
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
    lines = read_text(path, options.encoding).split("\n")
    with naming(path):
        if is_jsonl(path) or lines[0].startswith('{"'):
            return Tagged(list(_from_jsonl(lines, path, options)), "")
        return _from_conll(lines, path, options, known) if any(lines) else Tagged([], "")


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


def _from_jsonl(lines: list[str], path: Path, options: TaggedOptions) -> Iterator[Example]:
    for number, record in records(lines):
        with naming(f"line {number}"):
            tokens = json_list(record, options.token_column, conll.TOKEN_NAMES, "--token-column")
            tags = json_list(record, options.tag_column, conll.TAG_NAMES, "--tag-column")
            yield _example(checked_tokens(tokens), tags, f"{path}, line {number}")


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
