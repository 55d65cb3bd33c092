"""Settling whatever a change touches."""

from django.db.models import QuerySet

from annotator.models import Photo, Question, Task
from annotator.pipeline.photos import settle_photo
from annotator.pipeline.questions import settle_question
from annotator.progress import Progress, unwatched
from annotator.queue.lock import locked


def settle_task(task: Task) -> None:
    """After a freshly read task gained or lost a lease or an answer. Hold the lock."""
    if task.question is None:
        settle_photo(task.photo)
        return
    had_fallen = task.question.state in Question.FALLEN
    settle_question(task.question)
    if task.project.keep_writing and had_fallen != (task.question.state in Question.FALLEN):
        settle_photo(task.photo)


def settle_tasks(tasks: QuerySet[Task]) -> None:
    with locked():
        for pk in list(tasks.filter(gold=False).order_by("pk").values_list("pk", flat=True)):
            settle_task(Task.objects.select_related("project", "photo", "question").get(pk=pk))


def settle_questions(questions: QuerySet[Question], progress: Progress = unwatched) -> None:
    """After changing what these questions need. Outside a transaction, work goes on meanwhile."""
    ids = list(questions.values_list("pk", flat=True))
    for done, pk in enumerate(ids, start=1):
        with locked():
            settle_question(
                Question.objects.select_related("project", "photo", "source").get(pk=pk)
            )
        progress("Opening tasks", done, len(ids))


def settle_photos(photos: QuerySet[Photo], progress: Progress = unwatched) -> None:
    ids = list(photos.values_list("pk", flat=True))
    for done, pk in enumerate(ids, start=1):
        with locked():
            settle_photo(Photo.objects.select_related("project", "content").get(pk=pk))
        progress("Updating photos", done, len(ids))
