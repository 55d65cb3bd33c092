from collections.abc import Iterable

from django.http import HttpResponse


def allow_framing(
    response: HttpResponse, *, framed_by: Iterable[str], posts_to: Iterable[str] = ()
) -> HttpResponse:
    """Let these origins frame this one page, and let its forms post to those."""
    # What Django's and django-csp's view decorators set; here the origins vary by request.
    response.xframe_options_exempt = True
    response._csp_replace = {  # type: ignore[attr-defined]
        "frame-ancestors": list(framed_by),
        "form-action": ["'self'", *posts_to],
    }
    return response
