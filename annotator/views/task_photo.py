"""The photo of one assignment, behind a signed URL, since an <img> cannot send a token."""

from typing import Any

from django.core import signing
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from annotator.models import Assignment

_SALT = "task-photo"
URL_LIFETIME_SECONDS = 7 * 24 * 3600


def task_image(assignment: Assignment) -> dict[str, Any]:
    photo = assignment.task.photo
    width, height = photo.size
    signature = signing.TimestampSigner(salt=_SALT, sep=".").sign(str(assignment.pk))
    url = reverse("task-photo", args=[signature])
    return {"url": url, "width": width, "height": height, "key": str(photo.pk)}


@require_safe
@cache_control(private=True, max_age=3600)
def task_photo(request: HttpRequest, signature: str) -> FileResponse:
    try:
        pk = signing.TimestampSigner(salt=_SALT, sep=".").unsign(signature, URL_LIFETIME_SECONDS)
    except signing.BadSignature:
        raise Http404 from None
    # Revoking a worker's links ends their photo URLs too.
    shown = Assignment.objects.filter(
        pk=pk, task__photo__removed=False, worker__tokens__isnull=False
    )
    name = shown.values_list("task__content__display", flat=True).first()
    if name is None:
        raise Http404
    return FileResponse(default_storage.open(name), content_type="image/jpeg", filename="photo.jpg")
