"""The demo, served from a scratch folder by the production server, with Chromium to open it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

MANAGE = Path(__file__).resolve().parent.parent / "manage.py"


@contextmanager
def running_demo(*arguments: str) -> Iterator[dict[str, Any]]:
    """Gives what `demo --json` prints: its links, tokens and password."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    ours = ("SEVENW_", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    command = [sys.executable, str(MANAGE), "demo", *arguments, "--port", str(port), "--json"]
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            command, env=inherited | {"SEVENW_HOME": home}, stdout=subprocess.PIPE
        ) as server,
    ):
        try:
            assert server.stdout is not None
            yield json.loads(server.stdout.readline())
        finally:
            server.terminate()


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which(os.environ.get("SEVENW_CHROMIUM", "chromium"))
    if path is None:
        sys.exit("No Chromium on the PATH: install it, or set SEVENW_CHROMIUM.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as browser,
    ):
        yield browser
