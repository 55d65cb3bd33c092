"""Writes that wait on the wire must behave as if each had been sent at once."""

from contextlib import closing, suppress

import pytest
from django.db import IntegrityError, OperationalError, connection, transaction

from annotator import bulk
from annotator.models import Person
from annotator.queue import sql, wire
from annotator.queue.lock import locked

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.database,
    pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite runs each at once"),
]


def rename(old, new):
    sql.execute("UPDATE annotator_person SET key = %s WHERE key = %s", [new, old])


def keys():
    return sorted(Person.objects.values_list("key", flat=True))


def elsewhere(query, parameters=()):
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchone()[0]


@pytest.fixture(autouse=True)
def people():
    Person.objects.bulk_create([Person(key="a"), Person(key="z")])


def test_every_kind_of_statement_finds_earlier_writes_done():
    with locked():
        rename("a", "b")
        rename("b", "c")
        assert keys() == ["c", "z"]
        rename("c", "d")
        assert sql.rows("SELECT MIN(key) FROM annotator_person") == [("d",)]
        rename("d", "e")
        bulk.insert(Person, ["key", "pseudonym"], [("d", "copied")])
        rename("e", "f")
    assert elsewhere("SELECT STRING_AGG(key, '' ORDER BY key) FROM annotator_person") == "dfz"


def test_statements_run_and_are_logged_while_debugging(settings):
    settings.DEBUG = True
    with locked():
        rename("a", "b")
    logged = [query["sql"] for query in connection.queries]
    assert "UPDATE annotator_person SET key = 'b' WHERE key = 'a'" in logged
    assert keys() == ["b", "z"]


def test_a_rollback_takes_its_own_waiting_writes_and_no_others():
    with locked():
        rename("a", "b")
        with suppress(KeyError), locked():
            rename("z", "y")
            raise KeyError
    with suppress(KeyError), locked():
        rename("b", "c")
        raise KeyError
    with locked():
        rename("b", "d")
        transaction.set_rollback(True)
    with locked():
        assert keys() == ["b", "z"]


@pytest.mark.parametrize(
    "bad",
    [
        "UPDATE annotator_person SET key = 'z'",
        # A foreign key is only checked by the commit.
        "INSERT INTO annotator_questionsighting (person_id, question_key) VALUES (-1, 1)",
    ],
)
def test_a_waiting_write_that_fails_undoes_the_block(bad):
    committed = []
    for _ in range(3):  # unprepared, being prepared, prepared
        with pytest.raises(IntegrityError), locked(lazily=True):
            transaction.on_commit(lambda: committed.append(True))
            rename("a", "b")
            sql.execute(bad)
            rename("b", "c")
        assert keys() == ["a", "z"] and not committed
    with locked():
        rename("a", "b")
        rename("b", "c")
    assert keys() == ["c", "z"]


def test_the_lock_is_held_from_the_start_or_lazily_from_the_first_statement():
    holders = "SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = %s"
    pid = [connection.connection.info.backend_pid]
    with locked():
        assert elsewhere(holders, pid) == 1
    with locked(lazily=True):
        assert elsewhere(holders, pid) == 0
        keys()
        assert elsewhere(holders, pid) == 1
    assert elsewhere(holders, pid) == 0


def test_a_lost_connection_is_the_usual_error_and_the_next_one_works():
    with pytest.raises(OperationalError), locked():
        elsewhere("SELECT pg_terminate_backend(%s, 5000)", [connection.connection.info.backend_pid])
        rename("a", "b")
    with locked():
        rename("z", "y")
    assert keys() == ["a", "y"]


def test_a_connection_lost_between_two_statements_is_the_usual_error():
    with pytest.raises(OperationalError), locked():
        rename("a", "b")
        sql.execute("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(5)")
        rename("z", "y")
    assert keys() == ["a", "z"]


def test_the_server_keeps_only_so_many_plans():
    for number in range(2 * wire.STATEMENTS_KEPT):
        assert [sql.rows(f"SELECT {number} + %s", [1]) for _ in range(3)] == [[(number + 1,)]] * 3
    ((kept,),) = sql.rows("SELECT COUNT(*) FROM pg_prepared_statements")
    assert kept == wire.STATEMENTS_KEPT
