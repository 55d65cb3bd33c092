import gc
import os
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.core.management import CommandParser, call_command
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from annotator.accounts import setup_link
from annotator.commands import SevenwCommand
from sevenw.supervisor import stop_with_supervisor
from sevenw.turns import Application, taking_turns

THREADS = 4


def add_address_arguments(parser: CommandParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves other machines too")
    parser.add_argument("--port", type=int, default=8000)


class _Server(BaseApplication):
    def __init__(self, **options: Any) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Application:
        get_resolver().url_patterns  # noqa: B018  Import every view once, before forking.
        application = taking_turns(WSGIHandler())
        gc.freeze()  # Or each process would copy, and keep searching, all that was imported.
        return application


class Command(SevenwCommand):
    help = "Run the web server alone. WEB_CONCURRENCY sets the number of its processes."

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_arguments(parser)

    def run(self, **options: Any) -> None:
        supervised = stop_with_supervisor()
        call_command("collectstatic", interactive=False, verbosity=0)
        if not supervised and (link := setup_link()):
            self.stdout.write(f"Make the first account at {link}")
            self.stdout.flush()
        connections.close_all()
        _Server(
            bind=f"{options['host']}:{options['port']}",
            workers=int(os.environ.get("WEB_CONCURRENCY") or min(8, max(2, os.cpu_count() or 2))),
            threads=THREADS,
            worker_connections=2000,
            keepalive=30,
            graceful_timeout=5,
            preload_app=True,
            loglevel="warning",
            control_socket_disable=True,
        ).run()
