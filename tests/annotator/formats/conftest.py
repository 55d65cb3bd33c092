import itertools

import pytest

from tests.annotator.formats import samples
from tests.trained import command


@pytest.fixture
def given(tmp_path):
    return samples.write(tmp_path / "given", samples.documents())


@pytest.fixture
def imported(project, given):
    command("import_dataset", "pets", given)
    return project


@pytest.fixture
def export(tmp_path):
    """Exports into a new folder, and gives the folder."""
    serial = itertools.count()

    def run(*options, project="pets"):
        command("export_dataset", project, folder := tmp_path / f"out-{next(serial)}", *options)
        return folder

    return run
