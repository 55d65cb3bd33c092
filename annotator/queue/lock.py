"""The transaction in which the queue changes.

One lock serves all projects because blindness spans them, and because a cursor is only sound if
tasks become visible in the order of their positions. SQLite has one writer anyway.

Waiting for the disk takes about as long as all the rest, so it happens after the lock is released
and before the caller goes on. A flush covers every earlier commit, so no reply tells of anything
that a crash could undo.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.db import connection, transaction

from annotator.queue import sql

_TAKE_LOCK = "SELECT pg_advisory_xact_lock(1397053015)"
_FLUSH_LATER = "set_config('synchronous_commit', 'off', TRUE)"
# A plan made while a table was empty is kept, and would read all of it as it fills.
_PREFER_INDEXES = "set_config('enable_seqscan', 'off', TRUE)"
_COMMIT_WITHOUT_FLUSH = 1  # SQLite's synchronous=NORMAL


@contextmanager
def locked(*, lazily: bool = False) -> Iterator[None]:
    """A transaction that runs alone among those that change the queue.

    `lazily` saves a round trip: the lock may not be held before the block's first statement.
    """
    if connection.in_atomic_block:
        alone = _nested
    else:
        alone = _on_sqlite if connection.vendor == "sqlite" else _on_postgresql
    with alone():
        if not lazily:
            sql.send_waiting()
        yield


@contextmanager
def _nested() -> Iterator[None]:
    with transaction.atomic(), ExitStack() as stack:
        if connection.vendor == "postgresql":
            stack.enter_context(sql.pipelined())
            sql.execute(_TAKE_LOCK)
        yield


@contextmanager
def _on_postgresql() -> Iterator[None]:
    with transaction.atomic(), sql.pipelined():
        sql.execute(f"{_TAKE_LOCK}, {_FLUSH_LATER}, {_PREFER_INDEXES}")
        yield
        if not connection.needs_rollback:
            sql.execute("COMMIT")
            # The smallest write there is. Its commit waits for the log, as any ordinary one does.
            sql.execute("SELECT pg_logical_emit_message(TRUE, 'sevenw', '')")


@contextmanager
def _on_sqlite() -> Iterator[None]:
    connection.ensure_connection()
    database, name = connection.connection, connection.settings_dict["NAME"]
    (usual,) = database.execute("PRAGMA synchronous").fetchone()
    database.execute(f"PRAGMA synchronous={min(usual, _COMMIT_WITHOUT_FLUSH)}")
    try:
        # SQLite's writers poll for their turn, ever more slowly. A file lock wakes them.
        with Path(f"{name}-turn").open("ab", buffering=0) as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            try:
                with transaction.atomic():
                    yield
            finally:
                fcntl.flock(turn, fcntl.LOCK_UN)
    finally:
        if connection.connection is database:
            database.execute(f"PRAGMA synchronous={usual}")
    if usual > _COMMIT_WITHOUT_FLUSH:
        # SQLite keeps no lock on its log, so closing this handle takes none away.
        with Path(f"{Path(name).resolve()}-wal").open("ab", buffering=0) as log:
            os.fsync(log.fileno())
