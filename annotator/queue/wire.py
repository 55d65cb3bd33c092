"""Statements sent to PostgreSQL several at a time, and prepared, as planning costs the most.

psycopg's own pipeline wakes the server for every statement, so this drives libpq's directly.
"""

import itertools
import re
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from psycopg import abc, generators
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.types.datetime import TimestamptzLoader

STATEMENTS_KEPT = 100
_PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?s")

Rows = list[tuple[Any, ...]]
Reader = Callable[[Rows], object]
_Taker = Callable[[Any], None]


@dataclass(slots=True)
class _Call:
    text: bytes
    types: tuple[int, ...] = ()
    values: Any = None
    formats: Any = None
    read: Reader | None = None


@dataclass(slots=True)
class _Plan:
    """A statement that has run. It gets a name on the server if it runs again."""

    loader: abc.Transformer
    name: bytes = b""
    has_loaded: bool = False

    def confirm(self, name: bytes, result: Any) -> None:
        self.name = name

    def deliver(self, read: Reader, result: Any) -> None:
        self.loader.set_pgresult(result, set_loaders=not self.has_loaded)
        self.has_loaded = True
        read(self.loader.load_rows(0, result.ntuples, tuple))


class Wire:
    """What is added to it runs, in order, on the next `send`."""

    def __init__(self, database: Any) -> None:
        self.database, self.connection = database, database.connection
        self.waiting: list[_Call] = []
        self._adapting = self.connection.cursor()
        self._adapting.adapters.register_loader("timestamptz", TimestamptzLoader)  # a quick one
        self._dumper = Transformer(self._adapting)
        self._plans: OrderedDict[tuple[bytes, tuple[int, ...]], _Plan] = OrderedDict()
        self._names = (f"sevenw{number}".encode() for number in itertools.count())

    def add(self, sql: str, parameters: Any, read: Reader | None) -> None:
        # Django's wrapper applies each `execute_wrapper`, then calls `execute`.
        database = self.database
        database.make_cursor(self).execute(sql, parameters)
        self.waiting[-1].read = read
        if database.queries_logged:  # It has yet to run, so it has no time of its own.
            composed = database.ops.compose_sql(sql, parameters)
            database.queries_log.append({"sql": composed, "time": "0"})

    def execute(self, sql: str, parameters: Any) -> None:
        text, keys = _numbered(sql)
        dumper, formats = self._dumper, [PyFormat.AUTO] * len(keys)
        values = dumper.dump_sequence([parameters[key] for key in keys], formats)
        self.waiting.append(_Call(text, dumper.types or (), values, dumper.formats))

    def send_before_others(self, run: Callable[..., Any], *statement: Any) -> Any:
        """An `execute_wrapper`, so that the ORM finds every earlier write done."""
        if statement[-1]["cursor"].cursor is not self:
            self.send()
        return run(*statement)

    def send(self) -> None:
        """The statements after one that fails do not run."""
        calls, self.waiting = self.waiting, []
        if not calls:
            return
        with self.database.wrap_database_errors:
            idle = self.connection.pgconn.transaction_status == TransactionStatus.IDLE
            if idle and not self.connection.autocommit:
                calls.insert(0, _Call(b"BEGIN"))
            try:
                replies = self._exchange(calls)
            except BaseException:
                self.connection.close()  # Replies may still be on their way.
                raise
            for take, result in replies:
                if result.status == ExecStatus.FATAL_ERROR:
                    raise error_from_result(result)
                if take:
                    take(result)

    def _exchange(self, calls: list[_Call]) -> list[tuple[_Taker | None, Any]]:
        pgconn = self.connection.pgconn
        takers: list[_Taker | None] = []  # one for each result to come
        pgconn.enter_pipeline_mode()
        while len(self._plans) > STATEMENTS_KEPT:
            if unwanted := self._plans.popitem(last=False)[1].name:
                pgconn.send_query_params(b"DEALLOCATE " + unwanted, None)
                takers.append(None)
        named = set()
        for call in calls:
            key = call.text, call.types
            seen = self._plans.pop(key, None)
            plan = self._plans[key] = seen or _Plan(Transformer(self._adapting))
            if plan.name:
                pgconn.send_query_prepared(plan.name, call.values, call.formats)
            else:
                if seen and key not in named:
                    named.add(key)
                    pgconn.send_prepare(name := next(self._names), call.text, call.types)
                    takers.append(partial(plan.confirm, name))
                pgconn.send_query_params(call.text, call.values, call.types, call.formats)
            takers.append(call.read and partial(plan.deliver, call.read))
        pgconn.pipeline_sync()
        replies = [(take, self._next_result()) for take in takers]
        self._next_result()  # the end of the pipeline
        pgconn.exit_pipeline_mode()
        return replies

    def _next_result(self) -> Any:
        return self.connection.wait(generators.execute(self.connection.pgconn))[0]


@lru_cache(4 * STATEMENTS_KEPT)
def _numbered(sql: str) -> tuple[bytes, list[str | int]]:
    """The text with $1, $2… as placeholders, and where each one's value is in the parameters."""
    numbers: dict[str | int, int] = {}
    text = _PLACEHOLDER.sub(
        lambda mark: f"${numbers.setdefault(mark[1] or len(numbers), len(numbers) + 1)}", sql
    )
    return text.encode(), list(numbers)
