"""The gpu queue. Only `model.gpu` writes these tables."""

from django.db import models

from annotator.models import Project


class GpuJob(models.Model):
    """Work that needs PyTorch. This row is the truth; the broker only wakes workers."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    OPEN = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="gpu_jobs")
    run = models.ForeignKey("Run", models.CASCADE, null=True, blank=True, related_name="jobs")
    title = models.CharField(max_length=200)
    function = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict, blank=True)
    brief = models.BooleanField(default=False, help_text="Goes before jobs that take long.")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0, help_text="Only the latest may write.")
    deaths = models.PositiveSmallIntegerField(default=0, help_text="Workers lost in a row.")
    cancel_requested = models.BooleanField(default=False)
    worker = models.CharField(max_length=200, blank=True)

    step = models.CharField(max_length=200, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True, blank=True)
    notices = models.JSONField(default=list, blank=True)
    result = models.JSONField(null=True, blank=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "GPU job"

    def __str__(self) -> str:
        return self.title

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class GpuWorker(models.Model):
    """A Celery worker on the gpu queue, which reports in for as long as it lives."""

    name = models.CharField(max_length=200, unique=True)
    seen_at = models.DateTimeField()

    class Meta:
        verbose_name = "GPU worker"

    def __str__(self) -> str:
        return self.name
