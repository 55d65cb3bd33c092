from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    """Swagger UI over the schema. drf-spectacular's own page needs inline scripts and styles."""
    return render(request, "annotator/staff/api_reference.html")
