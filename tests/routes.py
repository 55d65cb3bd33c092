"""Every route of every app, for the access tests and the benchmark of staff pages."""

import re
from dataclasses import dataclass

from django.urls import URLResolver, get_resolver

# Django's <int:name>, and the (?P<name>...) that the admin uses.
_PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


@dataclass(frozen=True)
class Route:
    pattern: str
    name: str | None
    view_class: type | None

    @property
    def parameters(self):
        return {"".join(names) for names in _PARAMETER.findall(self.pattern)}

    def url(self, values):
        """A KeyError names a new kind of parameter, which the caller must give a value."""
        filled = _PARAMETER.sub(lambda found: str(values[found[1] or found[2]]), self.pattern)
        return "/" + filled.replace("^", "").removesuffix("$")


def all_routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from all_routes(entry, pattern)
        else:
            yield Route(pattern, entry.name, getattr(entry.callback, "view_class", None))
