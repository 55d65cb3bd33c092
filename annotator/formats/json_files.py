"""JSON files of any size, read and written a record at a time."""

import codecs
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import ijson

from annotator.errors import Refusal
from annotator.formats.sources import MEGABYTE, Source

MAX_JSON_BYTES = 4096 * MEGABYTE
MAX_DEPTH = 20
MAX_TEXT_LENGTH = 1000
MAX_ID = 2**53 - 1  # the largest that JavaScript holds exactly

encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class JsonFile:
    """An object whose values are long lists. Opening it checks its syntax from end to end."""

    def __init__(self, source: Source) -> None:
        source.check_size(MAX_JSON_BYTES)
        self.source, self.name = source, source.name
        self.keys: set[str] = set()
        depth = 0
        with self._open() as file:
            for event, value in ijson.basic_parse(file, use_float=True):
                if event == "map_key":
                    if depth == 1:
                        self.keys.add(value)
                elif event == "start_map" or event == "start_array":
                    depth += 1
                    if depth > MAX_DEPTH:
                        raise Refusal(f"It is nested more than {MAX_DEPTH} levels deep.")
                elif event == "end_map" or event == "end_array":
                    depth -= 1

    def records(self, key: str) -> Iterator[dict[str, Any]]:
        if key not in self.keys:
            return
        with self._open() as file:
            for place, record in enumerate(ijson.items(file, f"{key}.item", use_float=True)):
                if not isinstance(record, dict):
                    raise Refusal(f"{key}[{place}] must be an object.")
                yield record

    def first(self, key: str) -> dict[str, Any]:
        return next(self.records(key), {})

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with self.source.open() as file:
            encoding = json.detect_encoding(file.read(4))
            file.seek(0)
            try:
                yield file if encoding == "utf-8" else codecs.EncodedFile(file, "utf-8", encoding)
            except (ijson.JSONError, UnicodeError) as error:
                raise Refusal(f"It is not valid JSON in UTF-8: {_in_one_line(error)}") from error


def write_json(file: IO[bytes], document: Mapping[str, Any]) -> None:
    """Write an object. A value that is an iterator becomes a list, one record a line."""
    for place, (key, value) in enumerate(document.items()):
        file.write(f"{',' if place else '{'}\n{encode(key)}:".encode())
        if isinstance(value, Iterator):
            _write_list(file, value)
        else:
            file.write(encode(value).encode())
    file.write(b"\n}\n")


def whole_number(value: Any, what: str) -> int:
    """An id, also as spreadsheets and data frames leave it: "12" or 12.0."""
    if type(value) is not int:
        is_digits = isinstance(value, str) and len(value) < 20 and value.strip().isdecimal()
        if not is_digits and not (isinstance(value, float) and value.is_integer()):
            raise _wrong(value, what, "a whole number")
        value = int(value)
    if not 0 <= value <= MAX_ID:
        raise _wrong(value, what, f"between 0 and {MAX_ID:,}")
    return value


def number(value: Any, what: str) -> float:
    try:
        if not isinstance(value, bool) and math.isfinite(result := float(value)):
            return result
    except (TypeError, ValueError):
        pass
    raise _wrong(value, what, "a number")


def text(value: Any, what: str, max_length: int = MAX_TEXT_LENGTH) -> str:
    """Text exactly as it came. An answer such as 2 may come as a number."""
    if type(value) is not str:
        if type(value) not in (int, float):
            raise _wrong(value, what, "text")
        value = str(value)
    if len(value) > max_length:
        raise Refusal(f"The {what} has {len(value):,} characters. The limit is {max_length:,}.")
    if "\0" in value:
        raise Refusal(f"The {what} holds a character that cannot be stored.")
    return value


def _wrong(value: Any, what: str, kind: str) -> Refusal:
    if value is None:
        return Refusal(f"The {what} is missing.")
    return Refusal(f"The {what} must be {kind}, not {json.dumps(value)[:60]}.")


def _write_list(file: IO[bytes], records: Iterable[Any]) -> None:
    file.write(b"[")
    for place, record in enumerate(records):
        file.write(f"{',' if place else ''}\n{encode(record)}".encode())
    file.write(b"]")


def _in_one_line(error: Exception) -> str:
    message = error.args[0]
    if isinstance(message, bytes):
        message = message.decode(errors="replace")
    problem, *near = (line.strip() for line in str(message).splitlines())
    return f"{problem.rstrip('.')}" + (f", near “{near[0]}”." if near and near[0] else ".")
