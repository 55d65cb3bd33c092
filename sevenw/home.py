"""Where an installation keeps its data."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock

PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (PACKAGE / "templates").is_dir()
# The wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE.parent if IN_CHECKOUT else PACKAGE


def find_home() -> Path:
    default = PACKAGE.parent / "data" if IN_CHECKOUT else platformdirs.user_data_path("sevenw")
    home = Path(os.environ.get("SEVENW_HOME") or default).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"SEVENW_HOME ({home}) cannot be used: {error.strerror}.") from error
    return home


def stored_secret_key(home: Path) -> str:
    path = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
