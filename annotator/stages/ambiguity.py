from collections.abc import Mapping
from typing import Any

from annotator.models import Assignment, Grounding
from annotator.stages.base import Stage, checked_flag, question_and_answer


class Ambiguity(Stage):
    name = "ambiguity"
    title = "Spot ambiguous mentions"
    barred_to_author = True

    def present(self, assignment: Assignment) -> dict[str, Any]:
        question = assignment.task.subject
        links = question.groundings.filter(role=Grounding.Role.MENTION).select_related("box")
        return {
            **question_and_answer(question),
            "groundings": [link.as_json() for link in links.order_by("position")],
        }

    def clean(self, assignment: Assignment, answer: Mapping[str, Any]) -> dict[str, Any]:
        return {part: checked_flag(answer, part) for part in ("question", "answer")}
