"""Copying a project's accepted questions, with their photos and boxes, under new wrong answers."""

from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any, TypeVar

from django.db import models, transaction

from annotator import projects
from annotator.advice.counting import key_of
from annotator.ids import reserve_ids
from annotator.models import Box, Counter, Grounding, Membership, Photo, Project, Question
from annotator.progress import Progress

_NOT_INHERITED = {"id", "slug", "title", "preset", "created_at", "hardening", "paused_stages"}
# These two rest on gold items, which belong to the source's tasks.
_RESET: dict[str, Any] = {"gold_share": 0, "quiz_required": False}
_BATCH = 2000

Row = TypeVar("Row", bound=models.Model)


def copy_project(
    source: Project,
    slug: str,
    wrong: Mapping[int, list[str]],
    dropped: Collection[int],
    record: dict[str, Any],
    progress: Progress,
) -> Project:
    """All or nothing. Ids in exports, splits and question keys are kept; staff keep their roles.

    Unless `record["unchecked"]`, a question with a borrowed answer is left waiting for a second
    look, and the caller must settle it.
    """
    with transaction.atomic():
        rules: dict[str, Any] = {
            field.name: getattr(source, field.name)
            for field in Project._meta.concrete_fields
            if field.name not in _NOT_INHERITED
        }
        title = f"{str(source)[:180]}, hardened"
        copy = projects.create_project(slug, preset=source.preset, title=title, **rules | _RESET)
        _insert(Membership, source.memberships.all(), project=copy)
        for counter in Counter.objects.filter(project=source):
            reserve_ids(copy.pk, counter.name, counter.value)  # type: ignore[arg-type]
        progress("Copying photos", 0, None)
        photos = _insert(Photo, source.photos.filter(removed=False).order_by("pk"), project=copy)
        boxes = _copy_boxes(source, copy, photos)
        progress("Copying questions", 0, None)
        kept = [q for q in source.questions.accepted().order_by("pk") if q.qa_id not in dropped]
        new = [
            _copy_of(each, wrong.get(each.qa_id), unchecked=record["unchecked"]) for each in kept
        ]
        for old, question in zip(kept, new, strict=True):
            question.photo_id = photos[old.photo_id]
            question.answer_box_id = boxes[old.answer_box_id] if old.answer_box_id else None
        questions = _insert(Question, new, project=copy)
        links = Grounding.objects.filter(question__project=source).order_by("pk")
        _insert(Grounding, _relinked(links.iterator(), questions, boxes))
        copy.hardening = record | {
            "changed": sum(bool(question.borrowed_answers) for question in new),
            "replaced": sum(len(question.borrowed_answers) for question in new),
        }
        copy.save(update_fields=["hardening"])
    return copy


def _copy_of(old: Question, wrong: list[str] | None, *, unchecked: bool) -> Question:
    answers = old.wrong_answers if wrong is None else wrong
    vouched_for = {key_of(text) for text in old.wrong_answers if text not in old.borrowed_answers}
    borrowed = [text for text in answers if key_of(text) not in vouched_for]
    # Borrowed answers of a source that was checked have had their second look.
    looked_at = set() if old.project.unchecked else set(old.wrong_answers)
    waits = not unchecked and not looked_at.issuperset(borrowed)
    return Question(
        **{name: getattr(old, name) for name in ("pk", "qa_id", "key", "type", "text", "answer")},
        wrong_answers=answers,
        borrowed_answers=borrowed,
        verbatim=old.verbatim,
        by_model=old.by_model,
        needs_second_look=waits,
        state=Question.State.CHECKING if waits else Question.State.ACCEPTED,
    )


def _copy_boxes(source: Project, copy: Project, photos: Mapping[int, int]) -> dict[int, int]:
    copied: dict[int, int] = {}
    for merged in (False, True):  # a box is merged only into one that is not merged itself
        boxes = source.boxes.filter(photo__removed=False, merged_into__isnull=not merged)
        rows = list(boxes.order_by("pk"))
        for box in rows:
            box.photo_id = photos[box.photo_id]
            box.merged_into_id = copied[box.merged_into_id] if box.merged_into_id else None
        copied |= _insert(Box, rows, project=copy)
    return copied


def _relinked(
    links: Iterable[Grounding], questions: Mapping[int, int], boxes: Mapping[int, int]
) -> Iterable[Grounding]:
    for link in links:
        if link.question_id in questions:
            link.question_id, link.box_id = questions[link.question_id], boxes[link.box_id]
            yield link


def _insert(model: type[Row], rows: Iterable[Row], **fields: Any) -> dict[int, int]:
    """Store the rows as new ones. Gives the new primary key of each old one."""
    keys: dict[int, int] = {}
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH)):
        before = [row.pk for row in batch]
        for row in batch:
            row.pk = None
            for name, value in fields.items():
                setattr(row, name, value)
        model._default_manager.bulk_create(batch)
        keys |= {old: row.pk for old, row in zip(before, batch, strict=True)}
    return keys
