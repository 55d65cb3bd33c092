"""Plain SQL for the queue, where the ORM would take longer to build a query than to run it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import connection

Parameters = Sequence[Any] | Mapping[str, Any]


def rows(sql: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def execute(sql: str, parameters: Parameters = ()) -> int:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.rowcount


def none_in(source: str) -> str:
    """Like NOT EXISTS, but PostgreSQL cannot turn it into a join that reads the whole table."""
    return f"(SELECT 1 FROM {source} LIMIT 1) IS NULL"


def id_list(ids: Iterable[int]) -> str:
    return f"({', '.join(str(int(each)) for each in ids) or '-1'})"
