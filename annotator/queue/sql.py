"""Plain SQL for the queue, where the ORM would take longer to build a query than to run it."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from annotator.queue import prepared

Parameters = Sequence[Any] | Mapping[str, Any]


class _PerThread(threading.local):
    held_back: list[tuple[str, Sequence[Any]]] | None = None


_thread = _PerThread()


def rows(sql: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
    return _run(sql, parameters).fetchall()


def execute(sql: str, parameters: Sequence[Any] = ()) -> None:
    if _thread.held_back is None:
        _run(sql, parameters)
    else:
        _thread.held_back.append((sql, parameters))


@contextmanager
def together() -> Iterator[None]:
    """For writes that read nothing of one another's: PostgreSQL gets them as one statement.

    They wait for the next `rows`, whose parameters must be a list, or for the end of the block.
    """
    waiting = _thread.held_back = [] if connections[DEFAULT_DB_ALIAS].vendor != "sqlite" else None
    try:
        yield
        if waiting:
            _run(*waiting.pop())
    finally:
        _thread.held_back = None


def _run(sql: str, parameters: Parameters) -> Any:
    if waiting := _thread.held_back:
        writes = ", ".join(f"write{n} AS ({write})" for n, (write, _) in enumerate(waiting))
        sql = f"WITH {writes} {sql}"
        parameters = [*(value for _, values in waiting for value in values), *parameters]
        waiting.clear()
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "postgresql":
        return prepared.run(database, sql, parameters)
    cursor = database.cursor()
    cursor.execute(sql, parameters)
    return cursor


def none_in(source: str) -> str:
    """Like NOT EXISTS, but PostgreSQL cannot turn it into a join that reads the whole table."""
    return f"(SELECT 1 FROM {source} LIMIT 1) IS NULL"


def marks(count: int) -> str:
    return f"({', '.join(['%s'] * count)})"


def id_list(ids: Iterable[int]) -> str:
    return f"({', '.join(str(int(each)) for each in ids) or '-1'})"
