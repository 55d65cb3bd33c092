"""Plain SQL for the queue, where the ORM would take longer to build a query than to run it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper

Parameters = Sequence[Any] | Mapping[str, Any]


def _cursor() -> CursorWrapper:
    """On PostgreSQL, one that prepares a repeated statement: planning costs more than running."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    cursor = database.cursor()
    if database.vendor == "postgresql":
        from psycopg import Cursor

        cursor.cursor = Cursor(database.connection)
    return cursor


def rows(sql: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
    with _cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def execute(sql: str, parameters: Parameters = ()) -> int:
    with _cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.rowcount


def none_in(source: str) -> str:
    """Like NOT EXISTS, but PostgreSQL cannot turn it into a join that reads the whole table."""
    return f"(SELECT 1 FROM {source} LIMIT 1) IS NULL"


def marks(count: int) -> str:
    return f"({', '.join(['%s'] * count)})"


def id_list(ids: Iterable[int]) -> str:
    return f"({', '.join(str(int(each)) for each in ids) or '-1'})"
