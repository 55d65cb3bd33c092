"""Suspending a worker, by a reviewer's hand or for failing gold items, and lifting it."""

from typing import Any

from annotator import jobs
from annotator.errors import Conflict
from annotator.models import Assignment, Decision, GoldPace, Job, Project, User, Worker
from annotator.progress import Progress, unwatched
from annotator.quality import gold_scores
from annotator.queue.answers import MAX_NOTE_LENGTH
from annotator.queue.lock import locked
from annotator.review import decisions
from annotator.text import checked_text

# With more answers than this, settling their questions again would hold up the reply.
AT_ONCE_UP_TO = 300


def suspend(worker: Worker, user: User | None, note: str = "") -> Job | None:
    """Gives the job that is doing it, or None if it is already done."""
    if worker.suspended:
        raise Conflict(f"{worker.name} is already suspended.")
    note = note.strip() and checked_text(note, what="reason", max_length=MAX_NOTE_LENGTH)
    return _change(worker, user, f"Suspend {worker.name}", suspended=True, note=note)


def reinstate(worker: Worker, user: User | None) -> Job | None:
    if not worker.suspended:
        raise Conflict(f"{worker.name} is not suspended.")
    return _change(worker, user, f"Reinstate {worker.name}", suspended=False)


def set_suspended(
    project: Project,
    *,
    progress: Progress = unwatched,
    worker_id: int,
    user_id: int | None,
    suspended: bool,
    note: str = "",
) -> None:
    with locked():
        worker = project.workers.get(pk=worker_id)
        user = User.objects.filter(pk=user_id).first() if user_id else None
        if suspended and not worker.suspended:
            decisions.suspend(worker, user, note=note)
        elif not suspended:
            for decision in worker.decisions.filter(action=Decision.Action.SUSPEND, undone_at=None):
                decisions.undo(decision, user)


def judge_gold_answer(sender: object, assignment: Assignment, **kwargs: Any) -> None:
    """Receives `gold_answered`."""
    worker = assignment.worker
    score = gold_scores.score_of(worker)
    GoldPace.objects.filter(worker=worker).update(
        cleared=score.suspicion <= gold_scores.CLEARED_BELOW
    )
    failed = score.suspicion >= gold_scores.FAILED_FROM
    if failed and worker.project.gold_suspend and not worker.suspended:
        suspend(worker, None, note=score.doubt() or "")


def _change(worker: Worker, user: User | None, title: str, **change: Any) -> Job | None:
    change |= {"worker_id": worker.pk, "user_id": user.pk if user else None}
    if worker.assignments.all()[AT_ONCE_UP_TO:].exists():
        waiting = worker.project.jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
        return waiting.filter(title=title, arguments__worker_id=worker.pk).first() or jobs.start(
            worker.project, set_suspended, title=title, user=user, **change
        )
    set_suspended(worker.project, **change)
    worker.refresh_from_db(fields=["suspended"])
    return None
