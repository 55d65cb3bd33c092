"""Every route of every app, for the access tests and the benchmark of staff pages."""

import re
from dataclasses import dataclass

from django.urls import URLResolver, get_resolver

_PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")


@dataclass(frozen=True)
class Route:
    pattern: str
    name: str | None
    view_class: type | None

    @property
    def parameters(self):
        """Each parameter's name and its converter."""
        return {name: converter or "str" for converter, name in _PARAMETER.findall(self.pattern)}

    def url(self, values):
        return "/" + _PARAMETER.sub(lambda found: str(values[found[2]]), self.pattern)


def all_routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from all_routes(entry, pattern)
        else:
            yield Route(pattern, entry.name, getattr(entry.callback, "view_class", None))
