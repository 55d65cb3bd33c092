from celery import current_app
from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from kombu.exceptions import OperationalError


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """503 only without the database: annotating goes on while the broker is down."""
    state = {"database": "ok", "broker": "ok"}
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM annotator_project LIMIT 1")
    except Error:
        state["database"] = "down"
    try:
        with current_app.connection_for_write(connect_timeout=1) as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError:
        state["broker"] = "down"
    return JsonResponse(state, status=200 if state["database"] == "ok" else 503)
