"""Ending leases without an answer."""

from django.db.models import QuerySet
from django.utils import timezone

from annotator.models import Assignment, Task
from annotator.pipeline.settle import settle_task
from annotator.queue import offers
from annotator.queue.lock import locked
from annotator.stages import STAGES


def release_expired() -> None:
    with locked():
        lapse_expired()


def lapse_expired() -> None:
    lapse(Assignment.objects.filter(expires_at__lt=timezone.now()))


def lapse(assignments: QuerySet[Assignment]) -> None:
    """Free the seats of those that are leased. The caller holds the lock."""
    for assignment in assignments.filter(state=Assignment.State.LEASED):
        end_lease(assignment, Assignment.State.LAPSED)


def end_lease(assignment: Assignment, state: str) -> None:
    assignment.state, assignment.seat = state, None
    assignment.save(update_fields=["state", "seat"])
    after_lease(assignment.task)


def after_lease(task: Task) -> None:
    """Move the pipeline on, and offer again whatever the lease was withholding."""
    if task.gold:
        return
    settle_task(task)
    stage = STAGES[task.stage]
    if stage.blind or stage.study:
        offers.rejoin_picture(task.content_id, but_stage=task.stage)
