"""Plain SQL for the queue, where the ORM would take longer to build a query than to run it."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from annotator.queue.wire import Reader, Rows, Wire

Parameters = Sequence[Any] | Mapping[str, Any]


class _PerThread(threading.local):
    wire: Wire | None = None
    pipeline: Wire | None = None  # the wire, while writes may wait on it
    merging: list[tuple[str, Sequence[Any]]] | None = None


_thread = _PerThread()


def rows(sql: str, parameters: Parameters = ()) -> Rows:
    found: Rows = []
    _run(sql, parameters, found.extend)
    send_waiting()
    return found


def execute(sql: str, parameters: Sequence[Any] = (), read: Reader | None = None) -> None:
    """`read` is given the rows that it returns, once it has run: see `pipelined`."""
    if _thread.merging is None or read:
        _run(sql, parameters, read)
    else:
        _thread.merging.append((sql, parameters))


@contextmanager
def pipelined() -> Iterator[None]:
    """Inside a PostgreSQL transaction: each write waits, and travels with the next read."""
    if _thread.pipeline:
        yield
        return
    wire = _thread.pipeline = _wire(connections[DEFAULT_DB_ALIAS])
    try:
        with wire.database.execute_wrapper(wire.send_before_others):
            yield
        wire.send()
    finally:
        _thread.pipeline = None
        wire.waiting.clear()


def send_waiting() -> None:
    """For a caller who needs the writes done, and has no statement to send them with."""
    if _thread.pipeline:
        _thread.pipeline.send()


@contextmanager
def together() -> Iterator[None]:
    """For writes that read nothing of one another's: PostgreSQL gets them as one statement.

    They join the next one that is read, whose parameters must be a list, or else the last.
    """
    writes = _thread.merging = [] if _thread.pipeline else None
    try:
        yield
        if writes:
            _run(*writes.pop(), None)
    finally:
        _thread.merging = None


def _run(sql: str, parameters: Parameters, read: Reader | None) -> None:
    if merged := _thread.merging:
        writes = ", ".join(f"write{n} AS ({write})" for n, (write, _) in enumerate(merged))
        sql = f"WITH {writes} {sql}"
        parameters = [*(value for _, values in merged for value in values), *parameters]
        merged.clear()
    if _thread.pipeline:
        _thread.pipeline.add(sql, parameters, read)
    elif (database := connections[DEFAULT_DB_ALIAS]).vendor == "postgresql":
        wire = _wire(database)
        wire.add(sql, parameters, read)
        wire.send()
    else:
        cursor = database.cursor()
        cursor.execute(sql, parameters)
        if read:
            read(cursor.fetchall())


def _wire(database: Any) -> Wire:
    database.ensure_connection()
    if _thread.wire is None or _thread.wire.connection is not database.connection:
        with database.wrap_database_errors:
            _thread.wire = Wire(database)
    return _thread.wire


def none_in(source: str) -> str:
    """Like NOT EXISTS, but PostgreSQL cannot turn it into a join that reads the whole table."""
    return f"(SELECT 1 FROM {source} LIMIT 1) IS NULL"


def marks(count: int) -> str:
    return f"({', '.join(['%s'] * count)})"


def id_list(ids: Iterable[int]) -> str:
    return f"({', '.join(str(int(each)) for each in ids) or '-1'})"
