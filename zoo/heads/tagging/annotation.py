"""The `predict` command of a tagger, for lines of text, ready tokens, tables and CoNLL files."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from zoo.console import Output
from zoo.data import conll
from zoo.data.batching import groups
from zoo.data.columns import USUAL_NAMES
from zoo.data.files import as_lines, naming, stream_lines
from zoo.data.jsonl import is_jsonl, records
from zoo.data.tables import Table, has_table_name, is_binary
from zoo.data.tagged import checked_tokens, list_key
from zoo.data.text_column import TextColumn, text_table
from zoo.options import TaggerInputOptions

if TYPE_CHECKING:
    from zoo.heads.tagging.predictor import Tagger, Text

_CONLL_NAME = re.compile(r"(?i).*\.(conll\w*|iob2?|bio|bioes)(\.gz)?")
_READY_TOKENS = re.compile("[^ \t]+").findall


def respond(
    tagger: "Tagger", lines: Iterator[str], name: str, output: Output, options: TaggerInputOptions
) -> None:
    """A CoNLL file comes back with new tags; anything else gets one result a line."""
    form, layout, lines = _opened(tagger, lines, name, options)
    with naming(name):
        if form == "conll":
            _rewrite(tagger, layout, lines, output, options)
            return
        for texts in groups(_texts(as_lines(lines), form, options)):
            output.results(tagger.predict(texts))


def read_input(
    tagger: "Tagger", lines: Iterator[str], name: str, options: TaggerInputOptions
) -> Iterator["Text"]:
    """The texts or sentences that `respond` would tag."""
    form, layout, lines = _opened(tagger, lines, name, options)
    with naming(name):
        if form == "conll":
            tokens = layout.token_column(options.token_column)
            yield from (sentence.column(tokens) for sentence in layout.sentences(lines))
        else:
            yield from _texts(as_lines(lines), form, options)


def input_table(tagger: "Tagger", path: Path, options: TaggerInputOptions) -> Table | None:
    """A table with a text or a list of tokens in each row. A .tsv file may be CoNLL instead."""
    if not (options.text_column or is_binary(path)):
        if options.format == "conll" or not (path.is_file() and has_table_name(path)):
            return None
        head = list(islice(stream_lines(path, options.encoding), conll.HEAD_LINES))
        if _format(tagger, head, path.name, options) == "conll":
            return None
    wanted = options.text_column or options.token_column
    # A column beside the model's tags holds a token in each row, which is no text to tag alone.
    column = TextColumn(wanted, ("tokens", "words", *USUAL_NAMES["text"]), guesses=False)
    return text_table(path, column, options)


def from_cell(cell: str, options: TaggerInputOptions) -> "Text":
    """A list of tokens stands in a cell as JSON."""
    if cell.startswith(('["', "[]")) and options.format != "text":
        with suppress(ValueError, RecursionError):
            return checked_tokens(json.loads(cell))
    return _READY_TOKENS(cell) if options.format == "tokens" else cell


def _opened(
    tagger: "Tagger", lines: Iterator[str], name: str, options: TaggerInputOptions
) -> tuple[str, conll.Layout, Iterator[str]]:
    """The lines' format, their layout if that is CoNLL, and all of them again."""
    head = list(islice(lines, conll.HEAD_LINES))
    if len(head) == 1:  # an old Mac's line ends, if the lines turn out to be CoNLL
        old_mac = re.findall(r"[^\r]*\r\n?|[^\r]+", head[0])
        head = old_mac if _format(tagger, old_mac, name, options) == "conll" else head
    return _format(tagger, head, name, options), conll.Layout(head), chain(head, lines)


def _format(tagger: "Tagger", head: list[str], name: str, options: TaggerInputOptions) -> str:
    if options.format:
        return options.format
    if is_jsonl(name) or (head and re.match(r'\ufeff?\{.*"tokens" *: *\[', head[0])):
        return "jsonl"
    if _CONLL_NAME.fullmatch(name) or options.token_column or options.tag_column:
        return "conll"
    layout = conll.Layout(head)
    # A tag such as "." also ends lines of text, and one line, "vitamin B", is too little to go by.
    telling = {tag for tag in tagger.tags if any(map(str.isalpha, tag))}
    has_tags = layout.column_of(telling, layout.token_column(None)) is not None and head[1:]
    is_table = any("\t" in line for line in head)
    return "conll" if (layout.is_conllu and is_table) or has_tags else "text"


def _texts(lines: Iterator[str], form: str, options: TaggerInputOptions) -> Iterator["Text"]:
    if form != "jsonl":
        yield from (lines if form == "text" else map(_READY_TOKENS, lines))
        return
    for number, record in records(lines):
        with naming(f"line {number}"):
            key = list_key(record, options.token_column, conll.TOKEN_NAMES, "--token-column")
            yield checked_tokens(record[key])


def _rewrite(
    tagger: "Tagger",
    layout: conll.Layout,
    lines: Iterator[str],
    output: Output,
    options: TaggerInputOptions,
) -> None:
    tokens = layout.token_column(options.token_column)
    if not output.as_json:
        known, trained_on = tagger.tags, tagger.head.conllu_column
        column = layout.output_column(options.tag_column, tokens, known, trained_on)
    for group in groups(layout.sentences(lines)):
        results = tagger.predict([sentence.column(tokens) for sentence in group])
        if output.as_json:
            output.results(result for result in results if result.tokens)
        else:
            tagged = zip(group, results, strict=True)
            output.verbatim("".join(old.with_column(column, new.tags) for old, new in tagged))
