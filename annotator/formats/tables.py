"""CSV and XLSX files as people save them: any separator, title rows, headers in any case."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import openpyxl
from bs4 import UnicodeDammit
from openpyxl.cell.cell import ERROR_CODES

from annotator.errors import Refusal
from annotator.formats.sources import MEGABYTE, Source, checked_zip
from annotator.safe_csv import unguarded

MAX_SHEET_BYTES = 100 * MEGABYTE
MAX_ROWS = 500_000
MAX_COLUMNS = 200
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")

_HEADER_WITHIN = 50
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"

# For each column that a reader wants, the headers it goes by, the most telling first.
Columns = Mapping[str, Sequence[str]]
_Lines = Iterable[tuple[int, list[str]]]


class Row(NamedTuple):
    number: int
    cells: dict[str, str]
    problem: str = ""


@dataclass
class Table:
    read_as: str
    header_row: int
    columns: dict[str, str]
    ignored_columns: list[str]
    rows: list[Row] = field(default_factory=list)


def read_table(source: Source, columns: Columns, required: Sequence[str]) -> Table:
    """The rows under the first header that has the required columns."""
    data = source.read(MAX_SHEET_BYTES)
    if data.startswith(_OLD_EXCEL):
        raise Refusal("It is an old or password-locked Excel file. Save it as XLSX or CSV.")
    readings = _worksheets(data) if data.startswith(b"PK\x03\x04") else _separations(data)
    nearest: dict[str, int] = {}
    for read_as, lines in readings:
        remaining = iter(lines)
        for number, header in remaining:
            places = _find_columns(header, columns)
            if places.keys() >= set(required) and (len(places) > 1 or len(columns) == 1):
                table = Table(
                    read_as,
                    header_row=number,
                    columns={name: header[place] for name, place in places.items()},
                    ignored_columns=[
                        title
                        for place, title in enumerate(header)
                        if title and place not in places.values()
                    ],
                )
                _check_unambiguous(table)
                table.rows = list(_rows(remaining, header, places))
                if not table.rows:
                    raise Refusal("It has no rows under its header.")
                return table
            nearest = max(nearest, places, key=len)
            if number >= _HEADER_WITHIN:
                break
    missing = [name for name in required if name not in nearest]
    lack = f"no column headed {' or '.join(missing)}" if missing else "only one known column"
    raise Refusal(f"It has {lack}. The header row names the columns: {', '.join(columns)}.")


def _rows(lines: _Lines, header: list[str], places: dict[str, int]) -> Iterator[Row]:
    for number, cells in lines:
        if number > MAX_ROWS and any(cells):
            raise Refusal(f"It has more than {MAX_ROWS:,} rows. Divide it into several files.")
        picked = {name: cells[at] if at < len(cells) else "" for name, at in places.items()}
        if cells != header and any(picked.values()):
            yield Row(number, picked, _problem(picked, beyond_header=cells[len(header) :]))


def _problem(cells: dict[str, str], *, beyond_header: list[str]) -> str:
    if stray := next(filter(None, beyond_header), ""):
        return f"“{stray[:40]}” is under no header. Quote text that holds the separator."
    for name, cell in cells.items():
        if cell in ERROR_CODES:
            return f"The {name} is {cell}, which a spreadsheet writes when a formula fails."
    return ""


def _plain(title: str) -> str:
    return re.sub(r"\(.*?\)|[\W_]", "", title[:100].casefold())


def _find_columns(header: list[str], columns: Columns) -> dict[str, int]:
    titles = [_plain(title) for title in header[:MAX_COLUMNS]]
    places = {}
    for name, aliases in columns.items():
        for alias in (_plain(each) + plural for each in (name, *aliases) for plural in ("", "s")):
            if alias in titles:
                places[name] = titles.index(alias)
                break
    return places


def _check_unambiguous(table: Table) -> None:
    for title in table.ignored_columns:
        if _plain(title) in map(_plain, table.columns.values()):
            raise Refusal(f"Two columns are headed “{title}”. Rename or delete one of them.")


def _separations(data: bytes) -> Iterator[tuple[str, _Lines]]:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise Refusal("It is not a CSV or XLSX file. Save it as CSV UTF-8 or as XLSX.")
    for separator, name in _SEPARATORS.items():
        yield f"{decoded.original_encoding} text with {name}", _csv_lines(text, separator)


def _csv_lines(text: str, separator: str) -> _Lines:
    file = io.StringIO(text.rstrip("\x1a"), newline=None)
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            yield number, [unguarded(cell.strip()) for cell in cells]
    except csv.Error as error:
        raise Refusal(f"Row {number + 1} cannot be read: {error}. Is a quote left open?") from error


def _worksheets(data: bytes) -> Iterator[tuple[str, _Lines]]:
    try:
        checked_zip(io.BytesIO(data), len(data))
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Refusal:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise Refusal("It is not a workbook that can be read. Save it as XLSX or CSV.") from error
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            yield f"worksheet “{sheet.title}”", _sheet_lines(sheet)


def _sheet_lines(sheet: Any) -> _Lines:
    # Some programs state a wrong size for the sheet, which would hide rows.
    sheet.reset_dimensions()
    try:
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            shown = [_as_shown(cell) for cell in cells[:MAX_COLUMNS]]
            # All rows are of one width, so that a note beside the table is no error.
            yield number, shown + [""] * (MAX_COLUMNS - len(shown)) if shown else []
    except Exception as error:
        raise Refusal(f"The worksheet “{sheet.title}” is damaged.") from error


def _as_shown(cell: Any) -> str:
    """Excel turns a typed 3:30, 50% or 2 into a number; this turns it back."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.time):
        if "AM/PM" in cell.number_format:
            return f"{value:%I:%M %p}".lstrip("0")
        return f"{value.hour}:{value:%M:%S}".removesuffix(":00" if not value.second else "")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value * 100:.15g}%" if "%" in cell.number_format else f"{value:.15g}"
    return str(value).strip()
