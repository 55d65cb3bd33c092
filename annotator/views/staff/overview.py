from django.http import HttpResponse
from django.shortcuts import render

from annotator.models import Project
from annotator.queue.stalls import stalls
from annotator.views.staff.base import StaffRequest, project_page


@project_page
def overview(request: StaffRequest, project: Project) -> HttpResponse:
    return render(request, "annotator/staff/overview.html", {"stalls": stalls(project)})
