from typing import Any

from django.core.management import CommandParser

from annotator.formats.import_command import ImportCommand
from annotator.formats.importing import import_dataset
from annotator.models import Project


class Command(ImportCommand):
    help = "Import Visual7W JSON as accepted questions."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project")
        parser.add_argument("paths", nargs="+", metavar="file")
        parser.add_argument(
            "--images", action="append", default=[], metavar="DIR", help="a folder or zip of photos"
        )

    def import_into(self, project: Project, options: dict[str, Any]) -> dict[str, Any]:
        return import_dataset(
            project, paths=options["paths"], images=options["images"], progress=self.progress
        )
