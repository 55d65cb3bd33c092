"""Raw records of runs and GPU jobs, to read."""

from django.contrib import admin
from django.http import HttpRequest

from annotator.admin.base import RawRecords
from model import models


@admin.register(models.Run)
class Runs(RawRecords):
    list_display = ("id", "project_id", "task", "model", "inputs", "val_accuracy", "created_at")


@admin.register(models.Snapshot)
class Snapshots(RawRecords):
    list_display = ("id", "project_id", "task", "digest", "counts", "created_at")


@admin.register(models.Evaluation)
class Evaluations(RawRecords):
    project_path = "run__project"
    list_display = ("id", "run_id", "split", "tally", "created_at")


@admin.register(models.GpuJob)
class GpuJobs(RawRecords):
    list_display = ("id", "project_id", "title", "state", "attempt", "worker", "heartbeat_at")


@admin.register(models.GpuWorker)
class GpuWorkers(RawRecords):
    """They serve every project, so only those who run the installation see them."""

    list_display = ("name", "seen_at")

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.is_superuser
