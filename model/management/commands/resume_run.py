from typing import Any

from django.core.management import CommandParser

from model import runs, summaries
from model.commands import GpuCommand
from model.models import GpuJob


class Command(GpuCommand):
    help = "Carry on a cancelled, failed or interrupted run from its last checkpoint."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("run")

    def run(self, **options: Any) -> dict[str, Any]:
        run = runs.get_run(options["run"])
        if run.job and run.state != GpuJob.State.DONE:
            self.check_pytorch()
            self.finish(run.job if run.job.is_open else runs.resume(run, here=self.here))
        return summaries.summary(runs.get_run(run.pk))
