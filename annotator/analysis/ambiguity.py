"""How often a mention could mean more than one object (paper §3.2)."""

from typing import Any

from annotator.analysis.shares import estimate
from annotator.models import Assignment, Project

PUBLISHED = {"question": 0.01, "answer": 0.07}


def ambiguity_shares(project: Project) -> dict[str, Any]:
    sampled = project.questions.accepted().filter(ambiguity_seats__gt=0)
    counted = Assignment.objects.filter(
        task__question__in=sampled,
        task__stage="ambiguity",
        task__current=True,
        standing=Assignment.Standing.COUNTED,
    )
    answers = [answer for answer in counted.values_list("answer", flat=True) if answer]
    ambiguous = {part: sum(answer[part] for answer in answers) for part in PUBLISHED}
    return {
        "sampled": sampled.count(),
        "judged": len(answers),
        **{
            part: {"ambiguous": count, **estimate(count, len(answers))}
            for part, count in ambiguous.items()
        },
    }
