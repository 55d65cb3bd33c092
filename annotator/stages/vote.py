from collections.abc import Mapping
from typing import Any

from annotator.models import Assignment
from annotator.stages.base import Stage, checked_flag, question_and_answer


class Vote(Stage):
    name = "vote"
    title = "Vote on questions"
    barred_to_author = True

    def present(self, assignment: Assignment) -> dict[str, Any]:
        return question_and_answer(assignment.task.subject)

    def clean(self, assignment: Assignment, answer: Mapping[str, Any]) -> dict[str, Any]:
        return {"good": checked_flag(answer, "good")}
