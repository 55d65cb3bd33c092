"""The size of a dataset. The dashboard, `stats` and the exports all take their counts from here."""

from typing import TypedDict

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from annotator.models import Grounding, Project, Question, Split
from annotator.wording import POINTING_TYPE, QUESTION_TYPES

# A box that repeats another is counted as that other one (paper §3.2).
DISTINCT_BOX = Coalesce("box__merged_into_id", "box_id")


class QuestionCounts(TypedDict):
    qa_pairs: int
    telling: int
    pointing: int
    images: int
    by_type: dict[str, int]
    by_state: dict[str, int]


class DatasetCounts(QuestionCounts):
    by_split: dict[str, dict[str, int]]
    boxes: int
    groundings: int


def question_counts(project: Project) -> QuestionCounts:
    """The part that is quick enough for any page. All but `by_state` are of accepted questions."""
    by_state = dict.fromkeys(Question.State.values, 0)
    by_type = dict.fromkeys(QUESTION_TYPES, 0)
    for state, kind, count in project.questions.values_list("state", "type").annotate(n=Count("*")):
        by_state[state] += count
        if state == Question.State.ACCEPTED:
            by_type[kind] = count
    asked_about = Question.objects.accepted().filter(photo=OuterRef("pk"))
    return {
        "qa_pairs": by_state[Question.State.ACCEPTED],
        "telling": by_state[Question.State.ACCEPTED] - by_type[POINTING_TYPE],
        "pointing": by_type[POINTING_TYPE],
        "images": project.photos.filter(Exists(asked_about)).count(),
        "by_type": by_type,
        "by_state": by_state,
    }


def dataset_counts(project: Project) -> DatasetCounts:
    """Everything an export holds. `boxes` are distinct objects; `groundings` are links to them."""
    by_split = {split: {"qa_pairs": 0, "images": 0} for split in Split.values}
    splits = project.questions.accepted().values_list("photo__split")
    for split, qa_pairs, images in splits.annotate(n=Count("*"), on=Count("photo", distinct=True)):
        by_split[split] = {"qa_pairs": qa_pairs, "images": images}
    links = accepted_groundings(project).aggregate(
        boxes=Count(DISTINCT_BOX, distinct=True), groundings=Count("*")
    )
    return {
        **question_counts(project),
        "by_split": by_split,
        "boxes": links["boxes"],
        "groundings": links["groundings"],
    }


def accepted_groundings(project: Project) -> QuerySet[Grounding]:
    """Mentions and pointing choices alike."""
    return Grounding.objects.filter(
        question__project=project, question__state=Question.State.ACCEPTED
    )
