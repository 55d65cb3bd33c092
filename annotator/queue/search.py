"""Finding a worker's next task without reading the ones they have already passed."""

from functools import cached_property
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from annotator.models import Worker
from annotator.queue import bars, sql
from annotator.stages.base import Stage

# A cursor may lag this many positions, and this many spent leads may wait, before a claim pays
# for a write to tidy them.
CURSOR_SLACK = 32
SPENT_LEADS = 3

_CURSOR = (
    "COALESCE((SELECT position FROM annotator_cursor "
    "WHERE worker_id = %(worker)s AND stage = %(stage)s), 0)"
)
_OPEN = "annotator_task t WHERE t.project_id = %(project)s AND t.stage = %(stage)s AND t.free > 0"
_LEADS = "annotator_lead l WHERE l.worker_id = %(worker)s AND l.stage = %(stage)s"
_SITUATION = (
    f"SELECT NOT {sql.none_in(_LEADS)}, "
    "(SELECT MIN(expires_at) FROM annotator_assignment WHERE state = 'leased') < %(now)s, "
    "held.id, held.worker_id, held.visit_id, held.stage, held.content_id "
    "FROM (SELECT 1) one LEFT JOIN "
    "(SELECT a.id, a.worker_id, a.visit_id, a.stage, t.content_id, a.claimed_at "
    "FROM annotator_worker w CROSS JOIN annotator_assignment a CROSS JOIN annotator_task t "
    "WHERE w.person_id = %(person)s AND a.worker_id = w.id AND a.state = 'leased' "
    "AND t.id = a.task_id) held ON 1 = 1 ORDER BY held.claimed_at, held.id"
)


class Lease(NamedTuple):
    id: int
    worker_id: int
    visit_id: int | None
    stage: str
    content_id: int


class Search:
    """One worker's view of one stage, as things stand when it is made."""

    def __init__(self, worker: Worker, stage: Stage) -> None:
        self.worker, self.stage = worker, stage
        self.who = bars.Who.of(worker)
        self.parameters = {"worker": worker.pk, "project": worker.project_id, "stage": stage.name}
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        found = sql.rows(_SITUATION, {**self.parameters, "person": worker.person_id, "now": now})
        self._may_have_leads, self.some_lease_has_expired = map(bool, found[0][:2])
        leases = [Lease(*row[2:]) for row in found if row[2] is not None]
        self.held = [
            each for each in leases if (each.worker_id, each.stage) == (worker.pk, stage.name)
        ]
        self.withheld = bars.withheld_pictures(
            stage, [(each.stage, each.content_id) for each in leases]
        )
        self.allowed = bars.lasting(worker.project, stage, self.who)
        if self.withheld:
            self.allowed += f" AND t.content_id NOT IN {sql.id_list(self.withheld)}"

    @cached_property
    def allowed_on_any_photo(self) -> str:
        if not self.worker.on_team:
            return self.allowed
        return (
            f"{self.allowed} AND {bars.not_kept_blind(self.worker.project, self.stage, self.who)}"
        )

    def next_task_id(self) -> int | None:
        """Photos already seen come first, so that each photo uses up as few people as it can."""
        task_id = (self._by_leads() if self._may_have_leads else None) or self._by_cursor()
        self._may_have_leads = True  # Taking that task may show a new photo.
        return task_id

    def count(self, at_most: int) -> int:
        return len(sql.rows(self._in_line("t.id", ">=", at_most), self.parameters))

    def passed_over(self) -> int | None:
        """A task that the worker may take but that their cursor has left behind: there is none."""
        found = sql.rows(self._in_line("t.id", "<", 1), self.parameters)
        return found[0][0] if found else None

    def _in_line(self, columns: str, to_cursor: str, limit: int) -> str:
        return (
            f"SELECT {columns} FROM {_OPEN} AND t.position {to_cursor} {_CURSOR} "
            f"AND {self.allowed_on_any_photo} ORDER BY t.position LIMIT {int(limit)}"
        )

    def _by_leads(self) -> int | None:
        task_on_lead = (
            "SELECT MIN(t.id + 0) FROM annotator_task t WHERE t.photo_id = l.photo_id "
            f"AND t.stage = l.stage AND t.free > 0 AND {self.allowed}"
        )
        ((lead_id, task_id, beyond_slack),) = sql.rows(
            f"SELECT live.id, live.task_id, (SELECT l.id FROM {_LEADS} "
            f"ORDER BY l.id LIMIT 1 OFFSET {SPENT_LEADS}) FROM (SELECT 1) one LEFT JOIN "
            f"(SELECT l.id, ({task_on_lead}) AS task_id FROM {_LEADS} "
            f"AND ({task_on_lead}) IS NOT NULL ORDER BY l.id LIMIT 1) live ON 1 = 1",
            self.parameters,
        )
        if beyond_slack is not None and (lead_id is None or beyond_slack < lead_id):
            sql.execute(
                "DELETE FROM annotator_lead WHERE worker_id = %(worker)s AND stage = %(stage)s"
                + ("" if lead_id is None else f" AND id < {int(lead_id)}"),
                self.parameters,
            )
        return task_id

    def _by_cursor(self) -> int | None:
        ((task_id, position, cursor),) = sql.rows(
            "SELECT first.id, COALESCE(first.position, "
            f"(SELECT MAX(position) + 1 FROM annotator_task), 0), {_CURSOR} FROM (SELECT 1) one "
            f"LEFT JOIN ({self._in_line('t.id, t.position', '>=', 1)}) first ON 1 = 1",
            self.parameters,
        )
        if position - cursor > CURSOR_SLACK:
            sql.execute(
                "INSERT INTO annotator_cursor (worker_id, stage, position) "
                "VALUES (%(worker)s, %(stage)s, %(position)s) "
                "ON CONFLICT (worker_id, stage) DO UPDATE SET position = excluded.position",
                {**self.parameters, "position": position},
            )
        return task_id
