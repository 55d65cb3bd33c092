"""Write this version's small stored home: generated photos, simulated annotators, two runs."""

import json
import os
import sqlite3
import tempfile
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

import django

from tests.stored import exported

HERE = Path(__file__).parent


def fill(scratch):
    from PIL import Image

    from annotator.models import User
    from annotator.projects import get_project
    from annotator.review import decisions
    from annotator.review.corrections import correct
    from mturk import piece_rates
    from tests import trained
    from tests.factories import add_workers, do, finish
    from tests.trained import command

    command("create_project", "pets", "--preset", "small-team")
    for number, picture in enumerate((Image.radial_gradient("L"), Image.linear_gradient("L"))):
        picture.resize((640, 480)).save(scratch / f"{number}.png")
    command("create_project", "scenes")
    command("import_images", "pets", scratch / "0.png")
    pets, scenes = get_project("pets"), get_project("scenes")
    reviewer = User.objects.create_superuser("lead", password="stored-password")
    piece_rates.set_rates(pets, {"vote": "0.02"})
    team = add_workers(pets, 3)
    finish(team)
    pets.workers.update(simulated=False)  # simulated people earn nothing
    piece_rates.accrue(pets)
    pets.workers.update(simulated=True)
    correct(pets.questions.telling().get(), {"wrong_answers": ["A hat", "2", "Snö"]}, reviewer)
    decisions.undo(decisions.reject(pets.questions.pointing().get(), reviewer), reviewer)
    command("import_images", "pets", scratch / "1.png")
    do(team[0], "write")

    trained.stock(scenes, train=4, val=2, test=2)
    runs = [
        command("train_model", "scenes", "--task", task, "--epochs", 2, *trained.small_flags())
        for task in ("telling", "pointing")
    ]
    command("export_dataset", "pets", scratch / "export")
    return {
        "token": team[1].token,
        "stats": command("stats", "pets"),
        "export": exported(scratch / "export"),
        "runs": {run["run"]: run["accuracy"] for run in runs},
    }


def main():
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", TEST_DATABASE_URL="")
    django.setup()
    from django.conf import global_settings, settings

    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS  # not the tests' quick one
    version = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    home = settings.SEVENW_HOME
    with tempfile.TemporaryDirectory() as folder:
        expected, copy = fill(Path(folder)), Path(folder) / "sevenw.sqlite3"
        with closing(sqlite3.connect(home / copy.name)) as database:
            database.execute("VACUUM INTO ?", [str(copy)])
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            expected["rows"] = {
                name: database.execute(f"SELECT COUNT(*) FROM {name}").fetchone()[0]
                for (name,) in tables.fetchall()
                if name.startswith(("annotator_", "mturk_", "model_"))
            }
        with zipfile.ZipFile(HERE / f"{version}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
            archive.write(copy, copy.name)
            archive.writestr("expected.json", json.dumps(expected))
            for path in [
                *home.glob("files/**/*"),
                *home.glob("features/**/*"),
                home / "stand-in.pth",
            ]:
                archive.write(path, path.relative_to(home))


if __name__ == "__main__":
    main()
