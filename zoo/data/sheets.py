"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from zoo.data.columns import Row
from zoo.data.files import require_existing, require_small, saveable
from zoo.errors import InputError


def is_workbook(path: object) -> bool:
    """Whether a file's name says so. Of the older kinds, it is said how to convert them."""
    return str(path).lower().endswith((".xlsx", ".xlsm", ".xls", ".ods"))


def read_sheet(path: Path, name: str | None) -> Iterator[Row]:
    """The rows that are not blank, of the sheet of this name, or else of the only one in use."""
    require_existing(path)
    try:
        with zipfile.ZipFile(path) as archive:
            require_small(sum(member.file_size for member in archive.infolist()), path)
        with warnings.catch_warnings(action="ignore"):  # of styles and charts that are not read
            rows = _values(path, name, data_only=False)
            if any(str(value).startswith("=") for row in rows.values() for value in row):
                # A program that writes a text such as "=)" leaves a formula without a result.
                for line, results in _values(path, name, data_only=True).items():
                    for column, result in enumerate(results):
                        rows[line][column] = rows[line][column] if result is None else result
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part raises
        raise InputError(
            f"{path} cannot be read as a workbook ({error}); save it as .xlsx without a password"
        ) from None
    width = max(map(len, rows.values()), default=0)
    require_small(8 * width * len(rows), path)
    for line, values in rows.items():
        if any(map(str.strip, cells := list(map(_cell, values)))):
            yield Row(line, cells + [""] * (width - len(cells)))


def _values(path: Path, name: str | None, data_only: bool) -> dict[int, list[Any]]:
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=data_only)) as book:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        used = [t for t, s in sheets.items() if s.sheet_state == "visible" and next(_filled(s), 0)]
        chosen = [t for t in sheets if t.casefold().strip() == name.casefold()] if name else used
        if len(chosen) > 1 or (name and not chosen):
            raise InputError(
                f"{path} has the sheets {', '.join(map(repr, used[:8]))}; choose one with --sheet"
            )
        rows, cells = {}, 0
        for line, row in _filled(sheets[chosen[0]]) if chosen else ():
            rows[line], cells = row, cells + len(row)
            require_small(8 * cells, path)
        return rows


def _filled(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # programs state them wrongly, which would cut the rows short
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if columns := [column for column, value in enumerate(row, 1) if value is not None]:
            yield line, list(row[: columns[-1]])


def _cell(value: Any) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else saveable(unescape(str(value))).replace("\r\n", "\n")
