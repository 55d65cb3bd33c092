"""Finding a worker's next task without reading the ones they have already passed."""

from functools import cached_property

from annotator.models import Assignment, Lead, Worker
from annotator.queue import bars, sql
from annotator.stages.base import Stage

_CURSOR = (
    "COALESCE((SELECT position FROM annotator_cursor "
    "WHERE worker_id = %(worker)s AND stage = %(stage)s), 0)"
)
_FROM_THE_CURSOR = (
    "annotator_task t WHERE t.project_id = %(project)s AND t.stage = %(stage)s "
    f"AND t.free > 0 AND t.position >= {_CURSOR}"
)


def leases_of(worker: Worker) -> list[tuple[int, int, int | None, str, int]]:
    """The person's leases in every project, oldest first: id, worker, visit, stage, picture."""
    return sql.rows(
        "SELECT a.id, a.worker_id, a.visit_id, a.stage, t.content_id FROM annotator_worker w "
        "CROSS JOIN annotator_assignment a CROSS JOIN annotator_task t WHERE w.person_id = %s "
        f"AND a.worker_id = w.id AND a.state = '{Assignment.State.LEASED}' AND t.id = a.task_id "
        "ORDER BY a.claimed_at, a.id",
        [worker.person_id],
    )


class Search:
    """One worker's view of one stage."""

    def __init__(self, worker: Worker, stage: Stage, leases: list[tuple[str, int]]) -> None:
        self.worker, self.stage = worker, stage
        self.who = bars.Who.of(worker)
        self.parameters = {"worker": worker.pk, "project": worker.project_id, "stage": stage.name}
        self.allowed = bars.lasting(worker.project, stage, self.who)
        if withheld := bars.withheld_pictures(stage, leases):
            self.allowed += f" AND t.content_id NOT IN {sql.id_list(withheld)}"

    @cached_property
    def allowed_on_any_photo(self) -> str:
        project = self.worker.project
        if self.stage.blind or not (self.worker.on_team and project.closed_team):
            return self.allowed
        spared = bars.not_kept_blind(project, bars.Team(project), self.stage, self.who)
        return f"{self.allowed} AND {spared}"

    def next_task_id(self) -> int | None:
        """Photos already seen come first, so that each photo uses up as few people as it can."""
        return (None if self.stage.blind else self._by_leads()) or self._by_cursor()

    def count(self, at_most: int) -> int:
        found = sql.rows(
            f"SELECT t.id FROM {_FROM_THE_CURSOR} AND {self.allowed_on_any_photo} "
            f"ORDER BY t.position LIMIT {int(at_most)}",
            self.parameters,
        )
        return len(found)

    def _by_leads(self) -> int | None:
        task_on_lead = (
            "SELECT MIN(t.id + 0) FROM annotator_task t WHERE t.photo_id = l.photo_id "
            f"AND t.stage = l.stage AND t.free > 0 AND {self.allowed}"
        )
        mine = "annotator_lead l WHERE l.worker_id = %(worker)s AND l.stage = %(stage)s"
        first = sql.rows(
            f"SELECT l.id, ({task_on_lead}) FROM {mine} ORDER BY l.id LIMIT 1", self.parameters
        )
        if not first or first[0][1]:
            return first[0][1] if first else None
        live = sql.rows(
            f"SELECT l.id, ({task_on_lead}) FROM {mine} AND ({task_on_lead}) IS NOT NULL "
            "ORDER BY l.id LIMIT 1",
            self.parameters,
        )
        spent = Lead.objects.filter(worker=self.worker, stage=self.stage.name)
        (spent.filter(pk__lt=live[0][0]) if live else spent).delete()
        return live[0][1] if live else None

    def _by_cursor(self) -> int | None:
        found = sql.rows(
            f"SELECT t.id, t.position FROM {_FROM_THE_CURSOR} AND {self.allowed_on_any_photo} "
            "ORDER BY t.position LIMIT 1",
            self.parameters,
        )
        task_id, position = found[0] if found else (None, None)
        sql.execute(
            "INSERT INTO annotator_cursor (worker_id, stage, position) "
            "VALUES (%(worker)s, %(stage)s, COALESCE(%(position)s, "
            "(SELECT MAX(position) + 1 FROM annotator_task), 0)) "
            "ON CONFLICT (worker_id, stage) DO UPDATE SET position = excluded.position "
            "WHERE annotator_cursor.position <> excluded.position",
            {**self.parameters, "position": position},
        )
        return task_id
