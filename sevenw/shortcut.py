"""Claims and answers carry a token and get JSON, so the pages' middleware has nothing to add."""

import re
from collections.abc import Callable
from typing import cast

from django.http import HttpRequest, HttpResponseBase
from django.middleware.common import CommonMiddleware
from django.urls import resolve

CHANGES_THE_QUEUE = re.compile(
    r"/api/v1/(projects/[\w-]+/claim|assignments/\d+/(submit|skip))", re.ASCII
)

Handler = Callable[[HttpRequest], HttpResponseBase]


def straight_to_the_queue(usual_way: Handler) -> Handler:
    # It checks the host, and gives the reply's length.
    short_way = cast(Handler, CommonMiddleware(_call_view))

    def middleware(request: HttpRequest) -> HttpResponseBase:
        way = short_way if CHANGES_THE_QUEUE.fullmatch(request.path_info) else usual_way
        return way(request)

    return middleware


def _call_view(request: HttpRequest) -> HttpResponseBase:
    match = request.resolver_match = resolve(request.path_info)
    return match.func(request, **match.kwargs).render()
