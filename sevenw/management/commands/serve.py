import json
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from annotator.commands import SevenwCommand
from sevenw import supervisor
from sevenw.management.commands.web import add_address_arguments


class Command(SevenwCommand):
    help = "Migrate, then run the web server, the Celery workers and the scheduler."

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_arguments(parser)

    def run(self, **options: Any) -> None:
        supervisor.check_address(options["host"], options["port"])
        links = self.prepare(options)

        def announce() -> None:
            self.stdout.write(json.dumps(links) if options["json"] else self.describe(links))
            self.stdout.flush()

        supervisor.serve(options["host"], options["port"], when_ready=announce)
        raise SystemExit

    def prepare(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"url": settings.SEVENW_PUBLIC_URL}

    def describe(self, result: dict[str, Any]) -> str:
        return f"Sevenw is serving at {result['url']}/ (Ctrl-C stops it)."
