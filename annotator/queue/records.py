"""Reading and writing model instances through plain SQL, on the paths every answer takes."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model
from django.db.models.base import ModelState

from annotator.queue import sql


class Join:
    """A hand-written FROM clause whose rows come back as one instance, or None, for each alias."""

    def __init__(self, source: str, *, extra: str = "", **models: type[Model]) -> None:
        self._models = list(models.values())
        self._attributes = [
            (model, [field.attname for field in model._meta.concrete_fields])
            for model in self._models
        ]
        columns = [
            f'{alias}."{field.column}"'
            for alias, model in models.items()
            for field in model._meta.concrete_fields
        ]
        self.columns, self.source = ", ".join(columns + [extra] * bool(extra)), source

    def where(self, condition: str, parameters: sql.Parameters) -> list[list[Any]]:
        return self.read(f"SELECT {self.columns} FROM {self.source} WHERE {condition}", parameters)

    def read(self, query: str, parameters: sql.Parameters) -> list[list[Any]]:
        """Each row is the instances in the order given, then the values that follow them."""
        database, found = connections[DEFAULT_DB_ALIAS], []
        for row in sql.rows(query, parameters):
            values, instances = list(row), list[Any]()
            for place, column, convert in self._converters:
                if values[place] is not None:
                    values[place] = convert(values[place], column, database)
            for model, names in self._attributes:
                own, values = values[: len(names)], values[len(names) :]
                instances.append(None if own[0] is None else _loaded(model, names, own))
            found.append(instances + values)
        return found

    @cached_property
    def _converters(self) -> list[tuple[int, Any, Any]]:
        database: Any = connections[DEFAULT_DB_ALIAS]
        fields = [field for model in self._models for field in model._meta.concrete_fields]
        return [
            (place, column, convert)
            for place, column in enumerate(field.cached_col for field in fields)
            for convert in database.ops.get_db_converters(column)
            + column.get_db_converters(database)
        ]


def _loaded(model: type[Model], names: list[str], values: list[Any]) -> Model:
    """Like from_db(), but built as unpickling builds it: no signal, no descriptor is called."""
    instance, state = model.__new__(model), ModelState()
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    vars(instance).update(zip(names, values, strict=True), _state=state)
    return instance


def insert(*instances: Model, **expressions: str) -> None:
    """Like bulk_create() for a few rows. `expressions` give some columns as SQL."""
    meta = instances[0]._meta
    fields = [field for field in meta.concrete_fields if not field.primary_key]
    given = [field for field in fields if field.name not in expressions]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    row = f"({', '.join(expressions.get(field.name, '%s') for field in fields)})"
    ids = sql.rows(
        f"INSERT INTO {meta.db_table} ({columns}) VALUES {', '.join([row] * len(instances))} "
        "RETURNING id",
        [value for instance in instances for value in _stored(instance, given, adding=True)],
    )
    for instance, (pk,) in zip(instances, sorted(ids), strict=True):
        instance.pk, instance._state.adding, instance._state.db = pk, False, DEFAULT_DB_ALIAS


def update(instance: Model, names: Iterable[str]) -> None:
    """Like save(update_fields=names)."""
    fields: list[Any] = [instance._meta.get_field(name) for name in names]
    if fields:
        settings = ", ".join(f'"{field.column}" = %s' for field in fields)
        sql.execute(
            f"UPDATE {instance._meta.db_table} SET {settings} WHERE id = %s",
            [*_stored(instance, fields, adding=False), instance.pk],
        )


def _stored(instance: Model, fields: list[Field], *, adding: bool) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(field.pre_save(instance, adding), database) for field in fields]
