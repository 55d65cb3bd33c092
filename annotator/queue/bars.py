"""Who may not take a task, as SQL conditions on the task `t`.

Each function takes the worker as a pair of SQL expressions, so the same conditions serve a claim
(one worker) and the report of stalled tasks (every member of the team).
"""

from typing import NamedTuple

from annotator.models import Project, Question, Worker
from annotator.queue.sql import id_list, none_in
from annotator.stages import STAGES
from annotator.stages.base import Stage
from annotator.wording import POINTING_TYPE


class Who(NamedTuple):
    worker: str
    person: str

    @classmethod
    def of(cls, worker: Worker) -> "Who":
        return cls(str(int(worker.pk)), str(int(worker.person_id)))

    @classmethod
    def row(cls, alias: str) -> "Who":
        return cls(f"{alias}.id", f"{alias}.person_id")


class Team:
    """The people a project can count on, by what they are allowed to do."""

    def __init__(self, project: Project) -> None:
        members = project.workers.filter(on_team=True, suspended=False).exclude(quiz_passed=False)
        self._stages = dict(members.values_list("pk", "stages"))

    def __len__(self) -> int:
        return len(self._stages)

    def doing(self, stage: str) -> list[int]:
        return [pk for pk, stages in self._stages.items() if not stages or stage in stages]


def has_not_seen_photo(who: Who) -> str:
    return none_in(
        f"annotator_photosighting s WHERE s.person_id = {who.person} "
        "AND s.content_id = t.content_id"
    )


def has_not_seen_question(who: Who, task: str = "t") -> str:
    return none_in(
        f"annotator_questionsighting s WHERE s.person_id = {who.person} "
        f"AND s.question_key = {task}.question_key"
    )


def lasting(project: Project, stage: Stage, who: Who) -> str:
    """True unless the worker's past rules the task out for good."""
    conditions = [
        none_in(
            f"annotator_assignment a WHERE a.task_id = t.id AND a.worker_id = {who.worker} "
            "AND a.state <> 'lapsed'"
        )
    ]
    alone = project.people_needed == 1
    if stage.barred_to_author and not alone:
        conditions.insert(0, f"(t.author_id IS NULL OR t.author_id <> {who.worker})")
    if stage.blind and project.blind:
        conditions.insert(0, has_not_seen_photo(who))
    if stage.study:
        conditions.append(f"({has_not_seen_question(who)} OR {_saw_it_only_here(who)})")
    if stage.checks_stage and not alone:
        answered = none_in(
            f"annotator_assignment a WHERE a.task_id = d.id AND a.worker_id = {who.worker} "
            "AND a.state = 'submitted'"
        )
        conditions.append(
            none_in(
                "annotator_task d WHERE d.question_id = t.question_id "
                f"AND d.stage = '{stage.checks_stage}' AND NOT {answered}"
            )
        )
    return " AND ".join(conditions)


def not_kept_blind(
    project: Project, team: Team, stage: Stage, who: Who, *, dispensable: bool = False
) -> str:
    """True unless the team needs this worker not to see the photo, for its blind work.

    A team too small to finish anyway has to recruit, and a newcomer has seen nothing; so there
    nobody is held back. Nor is a stage's only worker, unless the task is `dispensable`, as gold is.
    """
    needs = []
    if project.blind and project.closed_team and not stage.blind:
        replaceable = dispensable or len(team.doing(stage.name)) > 1
        if len(team) >= project.people_needed and replaceable:
            needs.append(_last_to_distract(team, who))
        if len(team) >= 2 * project.study_seats > 0:
            needs.append(_needed_for_study(team, who))
    if not needs:
        return "1 = 1"
    return f"NOT ({has_not_seen_photo(who)} AND ({' OR '.join(needs)}))"


def withheld_pictures(stage: Stage, leases: list[tuple[str, int]]) -> set[int]:
    """The pictures on which this stage would show what one of the person's leases hides."""
    return {
        content_id
        for name, content_id in leases
        if (STAGES[name].blind and not stage.blind) or (STAGES[name].study and not stage.study)
    }


def _saw_it_only_here(who: Who) -> str:
    """Someone whose lease on a study task lapsed may take that same task up again."""
    no_lease_here = none_in(
        f"annotator_assignment a WHERE a.task_id = t.id AND a.worker_id = {who.worker}"
    )
    none_elsewhere = none_in(
        "annotator_photo p CROSS JOIN annotator_task d CROSS JOIN annotator_assignment a "
        "CROSS JOIN annotator_worker x WHERE p.content_id = t.content_id AND d.photo_id = p.id "
        "AND d.question_key = t.question_key AND d.id <> t.id AND a.task_id = d.id "
        f"AND x.id = a.worker_id AND x.person_id + 0 = {who.person}"
    )
    return f"(NOT {no_lease_here} AND {none_elsewhere})"


def _last_to_distract(team: Team, who: Who) -> str:
    def has_not_skipped(worker: str) -> str:
        skipped = none_in(
            f"annotator_assignment a WHERE a.task_id = d.id AND a.worker_id = {worker} "
            "AND a.state = 'skipped'"
        )
        return none_in(
            f"annotator_task d WHERE d.photo_id = t.photo_id AND d.stage = 'distract' "
            f"AND d.current AND NOT {skipped}"
        )

    able = id_list(team.doing("distract"))
    states = ", ".join(f"'{state}'" for state in Question.BEFORE_BLIND_WORK_ENDS)
    nobody_else = none_in(
        f"annotator_worker o WHERE o.id IN {able} AND o.id <> {who.worker} "
        f"AND {has_not_seen_photo(Who.row('o'))} AND {has_not_skipped('o.id')}"
    )
    no_writing_left = none_in(
        "annotator_task d WHERE d.photo_id = t.photo_id AND d.stage = 'write' AND d.current"
    )
    no_question_waiting = none_in(
        "annotator_question q WHERE q.photo_id = t.photo_id "
        f"AND q.state IN ({states}) AND q.type <> '{POINTING_TYPE}'"
    )
    return (
        f"({who.worker} IN {able} AND {nobody_else} AND {has_not_skipped(who.worker)} "
        f"AND NOT ({no_writing_left} AND {no_question_waiting}))"
    )


def _needed_for_study(team: Team, who: Who) -> str:
    able, other = id_list(team.doing("study-question")), Who.row("o")
    others = (
        f"SELECT COUNT(*) FROM annotator_worker o WHERE o.id IN {able} AND o.id <> {who.worker} "
        f"AND {has_not_seen_photo(other)} AND {has_not_seen_question(other, 'b')}"
    )
    no_task_short = none_in(
        "annotator_task b WHERE b.photo_id = t.photo_id AND b.stage = 'study-question' "
        f"AND b.free > 0 AND {has_not_seen_question(who, 'b')} AND ({others}) < b.free"
    )
    return f"({who.worker} IN {able} AND NOT {no_task_short})"
