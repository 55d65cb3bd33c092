"""The database's rows as lines of JSON, which either engine can write and read."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time
from itertools import islice
from typing import IO, Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

Migration = tuple[str, str]
_BATCH = 2000


def applied_migrations() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def unknown(migrations: list[Migration]) -> list[Migration]:
    return sorted(set(migrations) - set(MigrationLoader(None).graph.nodes))


def migrate_to(migrations: list[Migration]) -> None:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    built_on = {parent.key for key in migrations for parent in graph.node_map[key].parents}
    executor.migrate([key for key in migrations if key not in built_on])


def tables_at(migrations: list[Migration]) -> dict[str, type[Model]]:
    """The models as those migrations left them, so that a backup can precede an upgrade."""
    apps = MigrationLoader(None).project_state(migrations).apps
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if not model._meta.proxy}


@contextmanager
def one_moment() -> Iterator[None]:
    """Every read inside sees the database as it was at the first, and holds up no writer."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    # atomic() would take SQLite's write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: type[Model], out: IO[bytes]) -> int:
    """The first line names the columns. Gives the number of rows."""
    names = [field.attname for field in model._meta.concrete_fields]
    out.write(_line(names))
    rows, count = model._base_manager.order_by().values_list(*names).iterator(_BATCH), 0
    while batch := list(islice(rows, _BATCH)):
        out.write(b"".join(map(_line, batch)))
        count += len(batch)
    return count


def empty(tables: dict[str, type[Model]]) -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), list(tables)):
            cursor.execute(statement)


def load(model: type[Model], lines: Iterable[bytes]) -> None:
    rows = map(json.loads, lines)
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields, quote = [by_name[name] for name in next(rows)], connection.ops.quote_name
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} "
        f"({', '.join(quote(str(field.column)) for field in fields)}) "
        f"VALUES ({', '.join(['%s'] * len(fields))})"
    )
    with connection.cursor() as cursor:
        while batch := list(islice(rows, _BATCH)):
            stored = [
                [
                    field.get_db_prep_save(field.to_python(value), cursor.db)
                    for field, value in zip(fields, row, strict=True)
                ]
                for row in batch
            ]
            cursor.executemany(insert, stored)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)


def _line(values: Iterable[Any]) -> bytes:
    return json.dumps(values, default=_as_text, separators=(",", ":")).encode() + b"\n"


def _as_text(value: object) -> str:
    # Django's own encoder would cut times to milliseconds.
    return value.isoformat() if isinstance(value, date | time) else str(value)
