"""The photo of one assignment, behind a signed URL, since an <img> cannot send a token."""

from typing import Any

from django.core import signing
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from annotator.models import Assignment, QuizAnswer

URL_LIFETIME_SECONDS = 7 * 24 * 3600


def task_image(assignment: Assignment) -> dict[str, Any]:
    return _image(assignment, "task-photo")


def quiz_image(item: QuizAnswer) -> dict[str, Any]:
    return _image(item, "quiz-photo")


@require_safe
@cache_control(private=True, max_age=3600)
def task_photo(request: HttpRequest, signature: str) -> FileResponse:
    return _photo(Assignment.objects.all(), "task-photo", signature)


@require_safe
@cache_control(private=True, max_age=3600)
def quiz_photo(request: HttpRequest, signature: str) -> FileResponse:
    return _photo(QuizAnswer.objects.all(), "quiz-photo", signature)


def _image(shown: Assignment | QuizAnswer, route: str) -> dict[str, Any]:
    photo = shown.task.photo
    width, height = photo.size
    signature = signing.TimestampSigner(salt=route, sep=".").sign(str(shown.pk))
    # Not the photo's id, whose age would mark out a gold item.
    key = salted_hmac("photo-key", str(photo.pk)).hexdigest()[:16]
    return {"url": reverse(route, args=[signature]), "width": width, "height": height, "key": key}


def _photo(rows: QuerySet[Any], route: str, signature: str) -> FileResponse:
    try:
        pk = signing.TimestampSigner(salt=route, sep=".").unsign(signature, URL_LIFETIME_SECONDS)
    except signing.BadSignature:
        raise Http404 from None
    # Revoking a worker's links ends their photo URLs too.
    shown = rows.filter(pk=pk, task__photo__removed=False, worker__tokens__isnull=False)
    name = shown.values_list("task__content__display", flat=True).first()
    if name is None:
        raise Http404
    return FileResponse(default_storage.open(name), content_type="image/jpeg", filename="photo.jpg")
