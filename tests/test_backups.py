import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from annotator.errors import Refusal
from annotator.models import Assignment, Project
from annotator.projects import create_project
from annotator.review import decisions
from annotator.verify import verify
from sevenw.backups import tables
from sevenw.backups.archive import backup, restore
from tests.factories import add_photo, add_workers, do, finish
from tests.processes import manage

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.database]


@pytest.fixture
def worked_on():
    project = create_project("pets", preset="small-team", title="Chats 🐈")
    add_photo(project)
    finish(add_workers(project, 3))
    decisions.reject(project.questions.first(), None)
    add_photo(project)
    return project


def every_row():
    models = tables.tables_at(tables.applied_migrations())
    return {
        name: list(model._base_manager.order_by("pk").values()) for name, model in models.items()
    }


def test_a_restore_brings_back_every_row_and_file_and_keeps_what_it_replaces(worked_on, tmp_path):
    before = every_row()
    backup(tmp_path / "backup.zip")
    picture = worked_on.photos.first().content
    default_storage.delete(picture.original)
    create_project("later")

    with pytest.raises(Refusal, match="--replace"):
        restore(tmp_path / "backup.zip", replace=False)
    kept = restore(tmp_path / "backup.zip", replace=True)["replaced_data_kept_in"]
    assert every_row() == before
    assert not any(verify(worked_on).values())
    assert do(worked_on.workers.first(), "write") is not None

    restore(kept, replace=True)
    assert Project.objects.filter(slug="later").exists()


def test_work_goes_on_during_a_backup_and_stays_out_of_it(worked_on, tmp_path):
    answered = Assignment.objects.count()

    def write():
        do(worked_on.workers.first(), "write")
        connection.close()

    def work_meanwhile(step, done, total):
        if (step, done) == ("Saving tables", 1):
            with ThreadPoolExecutor() as thread:
                thread.submit(write).result()

    backup(tmp_path / "backup.zip", work_meanwhile)
    assert Assignment.objects.count() == answered + 1
    restore(tmp_path / "backup.zip", replace=True)
    assert Assignment.objects.count() == answered
    assert not any(verify(worked_on).values())


@pytest.mark.parametrize("harm", ["cut", "table missing", "newer"])
def test_a_bad_backup_changes_nothing(worked_on, tmp_path, harm):
    whole, bad = tmp_path / "whole.zip", tmp_path / "bad.zip"
    backup(whole)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(bad, "w") as copy:
        for name in source.namelist():
            data = source.read(name)
            if harm == "newer" and name == "manifest.json":
                data = json.dumps(json.loads(data) | {"sevenw_backup": 99})
            if not (harm == "table missing" and "worker" in name):
                copy.writestr(name, data)
    if harm == "cut":
        bad.write_bytes(bad.read_bytes()[:-500])
    before = every_row()
    with pytest.raises(Refusal, match=r"not a whole|newer Sevenw"):
        restore(bad, replace=True)
    assert every_row() == before


def test_a_backup_opens_in_a_fresh_sqlite_home(worked_on, tmp_path):
    backup(tmp_path / "backup.zip")
    manage(tmp_path / "home", "restore", tmp_path / "backup.zip")
    assert json.loads(manage(tmp_path / "home", "verify", "pets", "--json"))["ok"]
    assert json.loads(manage(tmp_path / "home", "stats", "pets", "--json"))["qa_pairs"] == 1
