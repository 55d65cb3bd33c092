from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.html import format_html

from annotator.views.staff import navigation
from annotator.views.staff.base import StaffRequest

register = template.Library()


@register.simple_tag
def project_menu(request: StaffRequest) -> list[dict[str, Any]]:
    return navigation.menu(request.project, path=request.path, is_owner=request.is_owner)


@register.simple_tag
def icon(name: str) -> str:
    sprite = static("annotator/staff/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    """A share of 0..1 as a percentage, or a dash where there is none."""
    return f"{share:.{digits}%}" if isinstance(share, int | float) else "–"
