"""Finding the source and target columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from zoo.data.columns import (
    Layout,
    Row,
    column_of,
    find_column,
    is_name,
    listed,
    possible_headers,
    require_columns,
)
from zoo.data.labels import is_number, label_key
from zoo.errors import InputError

_USUAL_NAMES = (
    "source src input question prompt word spelling text sentence original",
    "target tgt trg output answer response completion pronunciation phonemes translation summary",
)
SOURCE_NAMES = tuple(_USUAL_NAMES[0].split())
_LANGUAGES = """
ar arabic bn bengali cs czech da danish de deu ger german deutsch el greek en eng english es spa
spanish español fa persian fi finnish fr fra french français he hebrew hi hindi hu hungarian
indonesian it ita italian italiano ja jpn japanese ko kor korean nl dutch norwegian pl polish pt por
portuguese português ro romanian ru rus russian sv swedish sw swahili ta tamil th thai tr turkish uk
ukrainian ur urdu vi vietnamese zh zho chinese
"""
_SUFFIX = re.compile(r"[ _-](text|sentence|word)s?(/sentences)?$")


@dataclass(frozen=True)
class PairColumns:
    """The `ColumnFinder` of pairs. The user gave a name, a number from 1, or nothing."""

    source: str | None = None
    target: str | None = None
    roles = ("source", "target")

    def by_header(self, rows: Sequence[Row]) -> Layout | None:
        wanted = (self.source, self.target)
        for index, row, is_first in possible_headers(rows):
            places = [find_column(own, row) for own in wanted]
            named = [place for place, own in zip(places, wanted, strict=True) if is_name(own)]
            known = _known_columns(row)
            if None not in named if named else is_first and len(known) > 1:
                layout = self._filled_in(rows[index:], known)
                return layout and layout._replace(start=index + 1)
        return None

    def locate(self, rows: Sequence[Row]) -> Layout:
        if layout := self.by_header(rows) or self._filled_in(rows, []):
            return layout
        require_columns({"source": self.source, "target": self.target}, rows[0])
        raise InputError(
            f"cannot tell the source and target columns among {listed(rows[0])}; "
            "give --source-column and --target-column a name or number each"
        )

    def _filled_in(self, rows: Sequence[Row], known: list[int]) -> Layout | None:
        """The columns that the user chose, and for any other the first that is left."""
        wanted = (self.source, self.target)
        chosen = [find_column(own, rows[0]) for own in wanted]
        filled = sorted({i for row in rows for i, cell in enumerate(row.cells) if cell.strip()})
        left = [column for column in dict.fromkeys([*known, *filled]) if column not in chosen]
        source, target = (
            place if own or not left else left.pop(0)
            for own, place in zip(wanted, chosen, strict=True)
        )
        if source is None or target is None or source == target:
            return None
        # Beside other columns, one of numbers is more likely an id than a text.
        guessed = {source, target} - {*chosen, *known}
        if left and any(all(map(is_number, column_of(rows[1:], c))) for c in guessed):
            return None
        return Layout(source, target, 0)


def _known_columns(row: Row) -> list[int]:
    """The cells that read like a column's name: sources, then languages, then targets."""
    names = [_SUFFIX.sub("", label_key(cell)) for cell in row.cells]
    sources, targets, languages = (
        [names.index(name) for name in words.split() if name in names]
        for words in (*_USUAL_NAMES, _LANGUAGES)
    )
    if sources and targets:
        return [sources[0], targets[0]]
    return sorted(languages) if len(languages) > 1 else sorted([*sources, *languages, *targets])
