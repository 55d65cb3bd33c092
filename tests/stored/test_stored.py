import json
import sqlite3
from contextlib import closing

import pytest

from tests.processes import manage
from tests.stored import HOMES, exported, unpack

STILL_WORKS = """
from django.contrib.auth import authenticate
from django.test import Client, RequestFactory
assert authenticate(RequestFactory().get("/"), username="lead", password="stored-password")
reply = Client(headers={{"Host": "localhost", "Authorization": "Bearer {token}"}}).post(
    "/api/v1/projects/pets/claim", {{"stage": "vote"}}, content_type="application/json"
)
assert reply.status_code == 200, reply.content
"""


def test_there_is_a_stored_home():
    assert HOMES


@pytest.mark.parametrize("archive", HOMES, ids=lambda path: path.stem)
def test_a_stored_home_opens_whole(archive, tmp_path):
    home = tmp_path / "home"
    expected = unpack(archive, home)

    def result(*arguments):
        return json.loads(manage(home, *arguments, "--json"))

    assert result("stats", "pets").items() >= expected["stats"].items()
    with closing(sqlite3.connect(home / "sevenw.sqlite3")) as database:
        for table, rows in expected["rows"].items():
            assert database.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0] >= rows, table
    assert result("verify", "pets")["ok"]
    result("export_dataset", "pets", tmp_path / "export")
    assert exported(tmp_path / "export") == expected["export"]
    for run, accuracy in expected["runs"].items():
        assert result("evaluate_model", run)["accuracy"] == pytest.approx(accuracy)
    manage(home, "shell", "-c", STILL_WORKS.format(token=expected["token"]))
