import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.db import connection, transaction

_QUEUE_LOCK = 0x53455657


@contextmanager
def locked() -> Iterator[None]:
    """A transaction that runs alone among those that change the queue.

    One lock serves all projects because blindness spans them, and because a cursor is only sound
    if tasks become visible in the order of their positions. SQLite has one writer anyway.
    """
    with ExitStack() as held:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            # SQLite's writers poll for their turn, ever more slowly. A file lock wakes them.
            turn = held.enter_context(Path(f"{connection.settings_dict['NAME']}-turn").open("a"))
            fcntl.flock(turn, fcntl.LOCK_EX)
            held.callback(fcntl.flock, turn, fcntl.LOCK_UN)
        held.enter_context(transaction.atomic())
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_QUEUE_LOCK])
        yield
