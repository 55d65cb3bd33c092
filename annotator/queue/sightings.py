"""Recording what people are shown, before it is sent to them."""

from collections.abc import Iterable

from annotator.models import PhotoSighting, QuestionSighting, Task, Worker
from annotator.queue import offers, sql
from annotator.stages import STAGES


def record_task(worker: Worker, task: Task) -> None:
    stage = STAGES[task.stage]
    record_questions(worker.person_id, stage.question_keys_shown(task))
    if not stage.blind:
        record_photo(worker.person_id, task.content_id)


def record_photo(person_id: int, content_id: int) -> None:
    first_time = sql.execute(
        "INSERT INTO annotator_photosighting (person_id, content_id) VALUES (%s, %s) "
        "ON CONFLICT DO NOTHING",
        [person_id, content_id],
    )
    if first_time:
        offers.note_first_sight(person_id, content_id)


def record_questions(person_id: int, keys: Iterable[int]) -> None:
    QuestionSighting.objects.bulk_create(
        [QuestionSighting(person_id=person_id, question_key=key) for key in keys],
        ignore_conflicts=True,
    )


def has_seen_photo(person_id: int, content_id: int) -> bool:
    return PhotoSighting.objects.filter(person_id=person_id, content_id=content_id).exists()
