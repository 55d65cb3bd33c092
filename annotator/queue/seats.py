"""Which leases and answers hold a task's seats, and so each answer's standing."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import F

from annotator.models import Assignment, Task, Visit
from annotator.queue import offers
from annotator.stages import STAGES

State, Standing = Assignment.State, Assignment.Standing


class _Place(NamedTuple):
    state: str
    standing: str
    seat: int | None


class Seating:
    """The leases and answers on a few tasks, read once."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._entries: dict[int, list[Assignment]] = defaultdict(list)
        self._disowned: set[int] = set()
        self._unconfirmed: set[int] = set()
        entries = Assignment.objects.filter(task_id__in=[task.pk for task in tasks]).annotate(
            suspended=F("worker__suspended"), visit_state=F("visit__state")
        )
        for entry in entries.order_by("pk"):
            if entry.state not in (State.LEASED, State.SUBMITTED):
                continue
            self._entries[entry.task_id].append(entry)
            if entry.suspended or entry.visit_state == Visit.State.VOID:
                self._disowned.add(entry.pk)
            elif entry.visit_state == Visit.State.UNCONFIRMED:
                self._unconfirmed.add(entry.pk)

    def entries(self, task: Task) -> list[Assignment]:
        return self._entries[task.pk]

    def counted(self, task: Task) -> list[Assignment]:
        """The answers that count, supposing the task is not outdated."""
        places = self._places(task, in_use=True, outdated=False)
        return [entry for entry, place in places.items() if place.standing == Standing.COUNTED]

    def apply(self, task: Task, *, offered: int, current: bool, outdated: bool = False) -> None:
        """Store everyone's place. `offered` is how many of the seats are worth filling."""
        places = self._places(task, in_use=current, outdated=outdated)
        changed = [
            (entry, place)
            for entry, place in places.items()
            if place != (entry.state, entry.standing, entry.seat)
        ]
        # Seats are given up before they are taken, as each has one holder at every moment.
        for entry, place in sorted(changed, key=lambda change: change[1].seat is not None):
            entry.state, entry.standing, entry.seat = place
            entry.save(update_fields=_Place._fields)
        held = sum(place.seat is not None for place in places.values())
        free = max(0, offered - held)
        reopened, closed = free > task.free, free < task.free
        if (free, current) != (task.free, task.current):
            task.free, task.current = free, current
            task.save(update_fields=["free", "current"])
        if reopened:
            offers.rejoin(task)
        stage = STAGES[task.stage]
        if (stage.blind or stage.study) and (changed or closed):
            offers.rejoin_picture(task.content_id, but_stage=task.stage)

    def _places(self, task: Task, *, in_use: bool, outdated: bool) -> dict[Assignment, _Place]:
        entries = self.entries(task)
        valid = [
            entry
            for entry in entries
            if not outdated
            and entry.pk not in self._disowned
            and (in_use or entry.state == State.SUBMITTED)
        ]
        taken = {entry.seat for entry in valid}
        empty = (seat for seat in range(task.seats) if seat not in taken)
        places = {}
        for entry in entries:
            if entry.state == State.LEASED:
                kept = entry in valid
                place = (
                    _Place(State.LEASED, "", entry.seat) if kept else _Place(State.LAPSED, "", None)
                )
            elif entry not in valid:
                place = _Place(State.SUBMITTED, Standing.SET_ASIDE, None)
            else:
                seat = entry.seat
                if seat is None and not entry.compromised:
                    seat = next(empty, None)
                place = _Place(State.SUBMITTED, self._standing(entry, seat), seat)
            places[entry] = place
        return places

    def _standing(self, entry: Assignment, seat: int | None) -> str:
        if seat is None:
            return Standing.SURPLUS
        return Standing.PROVISIONAL if entry.pk in self._unconfirmed else Standing.COUNTED
