"""A project's latest questions of one type: a sample, so that advice costs the same at any size."""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from annotator.advice.counting import Counts
from annotator.advice.meaning import gist
from annotator.models import Project, Question

SAMPLE = 1000
FRESH_SECONDS = 30
# A meaning is plentiful once it has this share of its type, on at least this many questions.
PLENTY_SHARE = 0.1
PLENTY_COUNT = 5


class Row(NamedTuple):
    photo_id: int
    split: str
    state: str
    text: str
    answer: str
    wrong_answers: list[str]


class Plenty(NamedTuple):
    share: float
    wording: str  # the commonest way of saying it


class Recent:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows

    @cached_property
    def finished(self) -> list[Row]:
        return [row for row in self.rows if row.state == Question.State.ACCEPTED]

    @cached_property
    def counts(self) -> Counts:
        return Counts([row.answer, *row.wrong_answers] for row in self.finished)

    @cached_property
    def plentiful_questions(self) -> dict[tuple[str, ...], Plenty]:
        return self._plentiful(row.text for row in self.rows)

    @cached_property
    def plentiful_answers(self) -> dict[tuple[str, ...], Plenty]:
        return self._plentiful(row.answer for row in self.rows if row.answer)

    def _plentiful(self, texts: Iterable[str]) -> dict[tuple[str, ...], Plenty]:
        wordings: dict[tuple[str, ...], Counter[str]] = {}
        for text in texts:
            wordings.setdefault(gist(text), Counter())[text] += 1
        return {
            meaning: Plenty(used.total() / len(self.rows), used.most_common(1)[0][0])
            for meaning, used in wordings.items()
            if used.total() >= max(PLENTY_COUNT, PLENTY_SHARE * len(self.rows))
        }


def recent(project: Project, question_type: str) -> Recent:
    period = int(time.monotonic() // FRESH_SECONDS)
    return _recent(project.pk, project.created_at, question_type, period)


@lru_cache(maxsize=28)
def _recent(project_id: int, created_at: datetime, question_type: str, period: int) -> Recent:
    """`created_at` tells a project from an earlier one that had its id."""
    questions = Question.objects.filter(project_id=project_id, type=question_type).standing()
    rows = questions.order_by("-pk").values_list("photo_id", "photo__split", *Row._fields[2:])
    return Recent([Row(*row) for row in rows[:SAMPLE]])
