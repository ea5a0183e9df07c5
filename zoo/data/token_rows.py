"""Tagged tokens in a spreadsheet: a token in each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from zoo.data.columns import HEADER_SEARCH_ROWS, Layout, Row, find_column, is_name
from zoo.data.conll import TAG_NAMES, TOKEN_NAMES
from zoo.data.labels import label_key

_SENTENCE_NAMES = ("sentence_id", "sentence #", "sentence", "sent_id", "sentence id")


@dataclass(frozen=True)
class TokenColumns:
    """Finds the header of such a table. Without one, its rows are read as CoNLL's lines are."""

    token: str | None
    tag: str | None
    roles = ("token", "tag")

    def by_header(self, rows: Sequence[Row]) -> Layout | None:
        for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
            if all(
                _find(own if is_name(own) else None, row, usual) is not None
                for own, usual in ((self.token, TOKEN_NAMES), (self.tag, TAG_NAMES))
            ):
                token, tag = _find(self.token, row, TOKEN_NAMES), _find(self.tag, row, TAG_NAMES)
                return None if token is None or tag is None else Layout(token, tag, index + 1)
        return None


def sentences(rows: Sequence[Row], layout: Layout) -> Iterator[list[Row]]:
    """A blank row ends one, and so does a new value in a column such as `sentence_id`."""
    numbering = _find(None, rows[layout.start - 1], _SENTENCE_NAMES)
    sentence, name = list[Row](), ""
    for row in rows[layout.start :]:
        if not (row.cell(layout.given) + row.cell(layout.wanted)).strip():
            continue
        own = name if numbering is None else row.cell(numbering).strip() or name
        if sentence and (own != name or row.line > sentence[-1].line + 1):
            yield sentence
            sentence = []
        sentence.append(row)
        name = own
    yield sentence


def as_conll(rows: Sequence[Row]) -> list[str]:
    """Each row on the line of its own number."""
    lines: list[str] = []
    for line, cells in rows:
        lines += [""] * (line - 1 - len(lines))
        lines.append("\t".join(" ".join(cell.split()) for cell in cells))
    return lines


def _find(wanted: str | None, row: Row, usual: tuple[str, ...]) -> int | None:
    names = list(map(label_key, row.cells))
    return (
        find_column(wanted, row)
        if wanted
        else next((names.index(n) for n in usual if n in names), None)
    )
