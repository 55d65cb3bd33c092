"""PostgreSQL cursors that prepare a repeated statement, as planning costs more than running."""

import re
import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from django.db.backends.utils import CursorWrapper

_STATEMENTS_KEPT = 100  # as many as psycopg keeps prepared
_PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?s")


class _Statement:
    """Owns a cursor, which keeps its type adapters for as long as its text stays the same."""

    def __init__(self, database: Any, sql: str) -> None:
        from psycopg import RawCursor
        from psycopg.types.datetime import TimestamptzLoader

        # psycopg would number the placeholders of a long statement anew on every call.
        numbers: dict[str | int, int] = {}
        self.text = _PLACEHOLDER.sub(
            lambda mark: f"${numbers.setdefault(mark[1] or len(numbers), len(numbers) + 1)}", sql
        )
        self.keys = list(numbers)
        with database.wrap_database_errors:
            self.cursor = RawCursor(database.connection)
        self.cursor.adapters.register_loader("timestamptz", TimestamptzLoader)  # Django's is slow


class _PerThread(threading.local):
    connection: Any = None
    statement_for: Any = None


_thread = _PerThread()


def run(database: Any, sql: str, parameters: Sequence[Any] | Mapping[Any, Any]) -> CursorWrapper:
    database.ensure_connection()
    if _thread.connection is not database.connection:
        _thread.connection = database.connection
        _thread.statement_for = lru_cache(_STATEMENTS_KEPT)(partial(_Statement, database))
    statement = _thread.statement_for(sql)
    wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
    cursor = wrap(statement.cursor)
    cursor.execute(statement.text, [parameters[key] for key in statement.keys])
    return cursor
