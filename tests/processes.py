"""Sevenw as another process, on a home of its own."""

import os
import subprocess
import sys

from tests.conftest import ROOT


def env_for(home, **settings):
    own = {
        "DJANGO_SETTINGS_MODULE": "sevenw.settings",
        "DATABASE_URL": "",
        "SEVENW_HOME": str(home),
    }
    return os.environ | own | settings


def manage(home, *arguments, **settings):
    command = [sys.executable, ROOT / "manage.py", *arguments]
    done = subprocess.run(command, env=env_for(home, **settings), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
