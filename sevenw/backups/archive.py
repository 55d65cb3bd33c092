"""A backup is one zip: manifest.json, tables/NAME.jsonl and files/ as the storage holds them."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from django.core.cache import cache
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from annotator.commands import migrate
from annotator.errors import Refusal
from annotator.progress import Progress, unwatched
from annotator.queue.lock import locked
from sevenw.backups import tables

FORMAT = 1
_FILES = "files/"


def backup(path: Path, progress: Progress = unwatched) -> dict[str, Any]:
    if path.exists():
        raise Refusal(f"{path} already exists. Give a new file name, such as backup.zip.")
    migrations = tables.applied_migrations()
    if not migrations:
        raise Refusal("There is nothing to back up: the database is empty.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        unfinished = Path(folder) / "backup.zip"
        unfinished.touch(mode=0o600)
        with ZipFile(unfinished, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            # Rows first: files are stored before the rows that name them, so none can be missed.
            rows = _write_tables(archive, migrations, progress)
            files = _write_files(archive, progress)
            summary = {"made_at": timezone.now().isoformat(), "rows": rows, "files": files}
            manifest = {"sevenw_backup": FORMAT, "migrations": migrations, **summary}
            archive.writestr("manifest.json", json.dumps(manifest))
        with unfinished.open("rb") as written:
            os.fsync(written.fileno())
        unfinished.replace(path)
    return {"path": str(path), **summary}


def restore(path: Path, *, replace: bool, progress: Progress = unwatched) -> dict[str, Any]:
    try:
        with ZipFile(path) as archive:
            return _restore(archive, replace, progress)
    except (BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise Refusal(f"{path} is not a whole Sevenw backup ({error}).") from error


def _restore(archive: ZipFile, replace: bool, progress: Progress) -> dict[str, Any]:
    manifest = json.loads(archive.read("manifest.json"))
    migrations = [(app, name) for app, name in manifest["migrations"]]
    if manifest["sevenw_backup"] > FORMAT or tables.unknown(migrations):
        raise Refusal("A newer Sevenw wrote this backup. Upgrade first.")
    if damaged := archive.testzip():
        raise BadZipFile(f"{damaged} is damaged")
    if not tables.applied_migrations():
        tables.migrate_to(migrations)
    elif tables.applied_migrations() != migrations:
        raise Refusal(
            "Another version of Sevenw wrote this backup. Restore it into a new SEVENW_HOME or "
            "an empty database; it is upgraded there."
        )
    models, kept = tables.tables_at(migrations), None
    if any(models[f"annotator_{name}"]._base_manager.exists() for name in ("project", "user")):
        if not replace:
            raise Refusal("This installation has data of its own. Add --replace to overwrite it.")
        kept = settings.SEVENW_HOME / "backups" / f"replaced-{timezone.now():%Y%m%d-%H%M%S-%f}.zip"
    # Held from before the safety copy, so that no answer arrives between it and the overwriting.
    with locked():
        if kept:
            _in_own_connection(lambda: backup(kept, progress))
        _read_files(archive, progress)
        tables.empty(models)
        for done, (name, model) in enumerate(models.items(), start=1):
            with archive.open(f"tables/{name}.jsonl") as lines:
                tables.load(model, lines)
            progress("Restoring tables", done, len(models))
    migrate()
    cache.clear()
    summary = {name: manifest[name] for name in ("made_at", "rows", "files")}
    return summary | {"replaced_data_kept_in": str(kept) if kept else None}


def _in_own_connection(work: Callable[[], object]) -> None:
    def run() -> None:
        try:
            work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()


def _write_tables(archive: ZipFile, migrations: list[tables.Migration], progress: Progress) -> int:
    models, rows = tables.tables_at(migrations), 0
    with tables.one_moment():
        for done, (name, model) in enumerate(models.items(), start=1):
            with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as out:
                rows += tables.dump(model, out)
            progress("Saving tables", done, len(models))
    return rows


def _stored_files(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(folder)
        yield from (folder + name for name in names)
        for inner in folders:
            yield from _stored_files(f"{folder}{inner}/")


def _write_files(archive: ZipFile, progress: Progress) -> int:
    count = 0
    for name in _stored_files():
        # A running job may replace its checkpoint or clear its upload meanwhile.
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as file,
            archive.open(ZipInfo(_FILES + name), "w", force_zip64=True) as out,
        ):
            shutil.copyfileobj(file, out)
            count += 1
            progress("Saving files", count, None)
    return count


def _read_files(archive: ZipFile, progress: Progress) -> None:
    members = [each for each in archive.namelist() if each.startswith(_FILES)]
    if any(".." in PurePosixPath(each).parts or "//" in each for each in members):
        raise BadZipFile("a file's name points outside it")
    for done, member in enumerate(members, start=1):
        with archive.open(member) as file:
            default_storage.save(member.removeprefix(_FILES), File(file))
        progress("Restoring files", done, len(members))
