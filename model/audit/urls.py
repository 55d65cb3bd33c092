from django.urls import path

from annotator.views.staff.navigation import add_page
from model.audit import api, views

add_page("Audit", "audit", group="Results", order=40, icon="audit")

urlpatterns = [
    path("projects/<slug:project>/audit/", views.audit, name="audit"),
    path("projects/<slug:project>/audit/start", views.start_audit, name="start-audit"),
    path("projects/<slug:project>/audit/harden/", views.harden, name="harden"),
    path("api/v1/projects/<slug:project>/audit", api.Audit.as_view(), name="api-audit"),
    path("api/v1/projects/<slug:project>/harden", api.Harden.as_view(), name="api-harden"),
]
