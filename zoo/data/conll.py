"""CoNLL columns and CoNLL-U: one token a line, and a blank line after each sentence.

Lines are kept as they came, so that a file can be given back with only its tags changed.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from zoo.data.schemes import is_span_tag
from zoo.errors import InputError

CONLLU = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
TOKEN_NAMES = ("tokens", "token", "words", "word", "form")
TAG_NAMES = ("tags", "tag", "labels", "label", "ner_tags", "ner", "upos", "pos_tags", "pos")
BLANKS = {"_", "-"}
HEAD_LINES = 2_000
"""A file's layout is told from its first lines."""

_ROW_NUMBER = re.compile(r"\d{1,9}(?:[-.]\d+)?")
_QUOTED = re.compile('"(?:[^"]|"")+"')
_OUTER = " \t\r\n\ufeff"
_SPACES, _TABS = re.compile("( +)"), re.compile(r"([ \t]*\t[ \t]*)")


def _parts(line: str) -> list[str]:
    """What stands before the first field, then each field and what follows it.

    In a line with tabs, spaces belong to the fields; a space before the first tab is a token.
    """
    body = line.strip(_OUTER)
    if not body:
        return [line]
    start = line.index(body)
    before, after = line[:start], line[start + len(body) :]
    if before.startswith(" \t"):
        return ["", " ", before[1:], *_TABS.split(body), after]
    return [before, *(_TABS if "\t" in body else _SPACES).split(body), after]


def _fields(line: str) -> list[str]:
    fields = _parts(line)[1::2]
    if '"' not in line or "\t" not in line:
        return fields
    # A spreadsheet encloses the fields that hold a quote, or else all of them.
    are_quoted = [_QUOTED.fullmatch(field) for field in fields]
    return [
        field[1:-1].replace('""', '"')
        if is_quoted and (all(are_quoted) or '""' in field)
        else field
        for field, is_quoted in zip(fields, are_quoted, strict=True)
    ]


@dataclass
class Sentence:
    """Its lines, with the comments and blank lines around it, and the fields of each token."""

    start: int
    """The number of its first line."""
    lines: list[str] = field(default_factory=list)
    rows: dict[int, list[str]] = field(default_factory=dict)
    """By their index in `lines`."""

    def column(self, index: int) -> list[str]:
        """One field of each token."""
        return [row[index] for row in self.rows.values()]

    def with_column(self, index: int, values: Sequence[str]) -> str:
        """The lines as they came but for one column, which may be a new last one."""
        lines = list(self.lines)
        for place, value in zip(self.rows, values, strict=True):
            *parts, end = _parts(lines[place])
            if 2 * index == len(parts):
                parts += [parts[-2] if index > 1 else "\t", value]
            parts[2 * index + 1] = value
            lines[place] = "".join([*parts, end])
        return "".join(lines)


class Layout:
    """What the first lines of a file show of its form."""

    def __init__(self, head: Sequence[str]) -> None:
        rows = [row for row in map(_fields, head) if row and row[0] != "-DOCSTART-"]
        uncommented = [row for row in rows if not row[0].startswith("#")]
        self.is_numbered = _are_numbered(uncommented)
        """Only then is # a comment: elsewhere it begins a token."""
        rows = uncommented if self.is_numbered else rows
        self.width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 1
        first = [cell.lower() for cell in rows[0]] if rows and len(rows[0]) == self.width else []
        self.has_header = all(set(first) & set(names) for names in (TOKEN_NAMES, TAG_NAMES))
        self.is_conllu = self.is_numbered and self.width == len(CONLLU)
        self.names = first if self.has_header else CONLLU if self.is_conllu else []
        rows = [r for r in rows[self.has_header :] if r[0].isdecimal() or not self.is_numbered]
        self._rows, self._token_count = [row for row in rows if len(row) == self.width], len(rows)

    def token_column(self, wanted: str | None) -> int:
        """The column of the tokens, from 0."""
        if wanted:
            return self._find(wanted, "--token-column", self.width)
        named = (index for index, name in enumerate(self.names) if name in TOKEN_NAMES)
        return next(named, 1 if self.is_numbered or self._has_tags_first() else 0)

    def tag_column(self, wanted: str | None, tokens: int, known: Collection[str]) -> int:
        """The column to read tags from: that of a model's `known` tags, else UPOS or the last."""
        if wanted:
            return self._find(wanted, "--tag-column", self.width, tokens)
        if (matching := self.column_of(known, tokens)) is not None:
            return matching
        named = [self.names.index(name) for name in TAG_NAMES if name in self.names]
        filled = [index for index in range(tokens + 1, self.width) if not self._is_blank(index)]
        if self._has_tags_first() and tokens and not named:
            return 0
        if not (named or filled):
            raise InputError(
                "found no column of tags; write each token and its tag on a line, with a tab "
                "between them, and a blank line after each sentence"
            )
        return named[0] if named else filled[-1]

    def output_column(
        self, wanted: str | None, tokens: int, known: Collection[str], conllu: str | None
    ) -> int:
        """The column to write a model's tags to. Unless `wanted`, it holds no other annotation.

        `conllu` names the column of CoNLL-U that the model was trained on, if it was.
        """
        if wanted:
            return self._find(wanted, "--tag-column", self.width + (not self.is_conllu), tokens)
        if self.is_conllu and conllu:
            return CONLLU.index(conllu)
        if (matching := self.column_of(known, tokens)) is not None:
            return matching
        if self.is_conllu:
            raise InputError("no column holds this model's tags; choose one with --tag-column")
        last = self.width - 1
        return last if last > tokens and self._is_blank(last) else self.width

    def column_of(self, known: Collection[str], tokens: int) -> int | None:
        """The column that holds the most of these tags, if they are over half of it."""
        counts = {
            index: sum(row[index] in known for row in self._rows)
            for index in reversed(range(self.is_numbered, self.width))
            if index != tokens
        }
        best = max(counts, key=counts.__getitem__, default=None)
        return best if best is not None and 2 * counts[best] > self._token_count else None

    def sentences(self, lines: Iterable[str]) -> Iterator[Sentence]:
        """Every line is in one of them. The last may have no tokens."""
        sentence, has_ended, awaits_header = Sentence(1), False, self.has_header
        for number, line in enumerate(lines, 1):
            row = _fields(line)
            if not row or row[0] == "-DOCSTART-":
                has_ended = True
            elif self.is_numbered and row[0].startswith("#"):
                pass
            elif awaits_header:
                awaits_header = False
            elif self._is_token(row, number):
                if sentence.rows and (has_ended or self._starts_again(sentence, row)):
                    yield sentence
                    sentence = Sentence(number)
                sentence.rows[len(sentence.lines)], has_ended = row, False
            sentence.lines.append(line)
        yield sentence

    def _is_token(self, row: list[str], number: int) -> bool:
        """Multiword tokens (3-4) and empty nodes (8.1) are not."""
        if self.is_numbered and not _ROW_NUMBER.fullmatch(row[0]):
            raise InputError(
                f"line {number} starts with neither a token's number nor #; correct it"
            )
        if self.is_numbered and not row[0].isdecimal():
            return False
        if len(row) != self.width:
            raise InputError(
                f"line {number} has {len(row)} fields where most have {self.width}; fill in what "
                "is missing, and separate fields with tabs if a token holds a space"
            )
        return True

    def _starts_again(self, sentence: Sentence, row: list[str]) -> bool:
        return self.is_numbered and row[0] == next(iter(sentence.rows.values()))[0]

    def _has_tags_first(self) -> bool:
        """Whether the lines are such as `B-PER Anna`."""
        first = {row[0] for row in self._rows}
        return (
            self.width == 2 and all(map(is_span_tag, first)) and any(len(tag) > 2 for tag in first)
        )

    def _is_blank(self, column: int) -> bool:
        return all(row[column] in BLANKS for row in self._rows)

    def _find(self, wanted: str, flag: str, count: int, taken: int | None = None) -> int:
        names = self.names + [str(number) for number in range(1, count + 1)]
        if (key := wanted.strip().lower()) not in names:
            raise InputError(f"no column '{wanted}'; give {flag} one of {', '.join(names)}")
        column = self.names.index(key) if key in self.names else int(key) - 1
        if column == taken:
            raise InputError(f"column {wanted} holds the tokens; {flag} counts from 1")
        return column


def _are_numbered(rows: Sequence[list[str]]) -> bool:
    """Whether the first of three or more columns counts the tokens of each sentence."""
    numbers = [row[0] for row in rows if len(row) > 2 and _ROW_NUMBER.fullmatch(row[0])]
    whole = [int(number) for number in numbers if number.isdecimal()]
    in_order = sum(after in (before + 1, 1) for before, after in pairwise([0, *whole]))
    return 2 * len(numbers) > len(rows) and 2 * in_order > len(whole)
