"""Writing CSV that Excel opens with the right letters, and never runs as a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

# Text that a spreadsheet would run, behind any apostrophes that already guard it.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")

Rows = Iterable[Iterable[object]]


def csv_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """The file, a row at a time. Pass numbers as numbers: text such as "-1" gets an apostrophe."""
    yield "\ufeff".encode()  # without the mark, Excel reads the file in the system's code page
    line = io.StringIO()
    # Text is always quoted, for Excel in countries where it would split a cell at a semicolon.
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def csv_response(filename: str, header: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        csv_chunks(header, rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


def unguarded(cell: str) -> str:
    """The text that a cell of such a file was written from."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return value
