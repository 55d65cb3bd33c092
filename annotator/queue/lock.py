from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_QUEUE_LOCK = 0x53455657


@contextmanager
def locked() -> Iterator[None]:
    """A transaction that runs alone among those that change the queue.

    One lock serves all projects because blindness spans them, and because a cursor is only sound
    if tasks become visible in the order of their positions. SQLite has one writer anyway.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_QUEUE_LOCK])
        yield
