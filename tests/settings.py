"""The product's settings in a scratch home. TEST_DATABASE_URL picks PostgreSQL over SQLite."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="sevenw-tests-")
_owner = os.getpid()
atexit.register(lambda: os.getpid() == _owner and shutil.rmtree(_home, ignore_errors=True))
for _name in [name for name in os.environ if name.startswith(("SEVENW_", "REDIS_URL"))]:
    if _name != "SEVENW_CHROMIUM":
        del os.environ[_name]
os.environ.update(SEVENW_HOME=_home, DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""))

from sevenw.settings import *  # noqa: E402, F403
from sevenw.settings import DATABASES, SEVENW_HOME, STATIC_ROOT  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, not memory, so that threads and other processes meet the real locking.
    DATABASES["default"]["TEST"] = {"NAME": str(SEVENW_HOME / "sevenw.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
STATIC_ROOT.mkdir()
WHITENOISE_USE_FINDERS = WHITENOISE_AUTOREFRESH = True
