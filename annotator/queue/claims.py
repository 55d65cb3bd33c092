"""Leasing seats to workers."""

import secrets
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from annotator.errors import Forbidden
from annotator.models import Assignment, Task, Visit, Worker
from annotator.quality import quiz
from annotator.queue import sightings
from annotator.queue.gold import gold_task_id
from annotator.queue.leases import lapse_expired
from annotator.queue.lock import locked
from annotator.queue.search import Search, leases_of
from annotator.stages import stage_named
from annotator.stages.base import Stage
from annotator.stages.study import ORDERS

MAX_AHEAD = 3
# Skips and lapses that a paid visit may have beyond its bundle, so it cannot browse the photos.
VISIT_SPARE_CLAIMS = 5


def claim(worker: Worker, stage: str, *, visit: Visit | None = None) -> Assignment | None:
    """The worker's lease in this stage: the one they hold, or a new one."""
    return next(iter(claim_several(worker, stage, 1, visit=visit)), None)


def claim_several(
    worker: Worker, stage_name: str, count: int, *, visit: Visit | None = None
) -> list[Assignment]:
    stage = stage_named(stage_name)
    check_admitted(worker)
    if not is_open_to(worker, stage, visit):
        return []
    with locked():
        lapse_expired()
        leases = leases_of(worker)
        here = (worker.pk, visit.pk if visit else None, stage.name)
        held = [lease[0] for lease in leases if lease[1:4] == here][:count]
        assignments = [_shown_again(worker, pk) for pk in held]
        search = Search(worker, stage, [lease[3:] for lease in leases])
        while len(assignments) < count and (visit is None or _has_room(visit)):
            task_id = search.next_task_id()
            if task_id is None:
                break
            assignments.append(_lease(worker, gold_task_id(search, task_id) or task_id, visit))
        return assignments


def count_available(worker: Worker, stage_name: str, *, at_most: int = 100) -> int:
    """How many tasks the worker could take now, without leasing or showing any."""
    stage = stage_named(stage_name)
    if not is_open_to(worker, stage, None):
        return 0
    leases = leases_of(worker)
    held = sum(lease[1] == worker.pk and lease[3] == stage.name for lease in leases)
    return min(
        at_most, held + Search(worker, stage, [lease[3:] for lease in leases]).count(at_most)
    )


def is_open_to(worker: Worker, stage: Stage, visit: Visit | None) -> bool:
    if worker.suspended or not worker.may_do(stage.name):
        return False
    if stage.name in worker.project.paused_stages:
        return False
    return visit is None or (
        visit.stage == stage.name
        and visit.state != Visit.State.VOID
        and timezone.now() < visit.ends_at
    )


def check_consent(worker: Worker) -> None:
    if worker.project.consent_text and worker.consented_at is None:
        raise Forbidden("Read and accept the project's consent text first.")


def check_admitted(worker: Worker) -> None:
    check_consent(worker)
    if quiz.bars_work(worker):
        raise Forbidden("Pass the project's entry quiz first.")


def assignments_of(worker: Worker) -> QuerySet[Assignment]:
    """With everything that showing or checking them reads."""
    return worker.assignments.select_related("task__photo__content", "task__question__answer_box")


def _shown_again(worker: Worker, assignment_id: int) -> Assignment:
    assignment = assignments_of(worker).get(pk=assignment_id)
    link_loaded(assignment.task, worker)
    if assignment.task.question is None:
        # Other writers may have added questions since the lease began.
        sightings.record_task(worker, assignment.task)
    return assignment


def link_loaded(task: Task, worker: Worker) -> None:
    """Share the rows already read, so that following a relation costs no query."""
    task.project = worker.project
    if task.question is not None:
        task.question.project, task.question.photo = worker.project, task.photo


def _has_room(visit: Visit) -> bool:
    states = list(visit.assignments.values_list("state", flat=True))
    in_bundle = states.count(Assignment.State.LEASED) + states.count(Assignment.State.SUBMITTED)
    return in_bundle < visit.task_limit and len(states) < visit.task_limit + VISIT_SPARE_CLAIMS


def _lease(worker: Worker, task_id: int, visit: Visit | None) -> Assignment:
    task = Task.objects.select_related("photo__content", "question__answer_box").get(pk=task_id)
    link_loaded(task, worker)
    others = list(
        task.assignments.all() if not task.gold else task.assignments.filter(worker=worker)
    )
    # A lapsed lease is taken up again under its own id, which is what the page's draft goes by.
    assignment = next((each for each in others if each.worker_id == worker.pk), None)
    if assignment is None:
        assignment = Assignment(stage=task.stage, shuffle=secrets.randbelow(len(ORDERS)))
    assignment.task, assignment.worker, assignment.visit = task, worker, visit
    assignment.state, assignment.claimed_at = Assignment.State.LEASED, timezone.now()
    assignment.expires_at = assignment.claimed_at + timedelta(seconds=worker.project.lease_seconds)
    if not task.gold:
        assignment.seat = min(set(range(task.seats)) - {each.seat for each in others})
        Task.objects.filter(pk=task.pk).update(free=F("free") - 1)
    assignment.save()
    sightings.record_task(worker, task)
    return assignment
