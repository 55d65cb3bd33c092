"""Django's admin: raw records to read, and staff accounts for administrators to manage."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db.models import Model

from annotator import models
from annotator.admin.base import RawRecords

admin.site.site_header = admin.site.site_title = "Sevenw"
admin.site.index_title = "Raw records"
# Roles belong to projects, so Django's groups and permissions are not used.
admin.site.unregister(Group)


@admin.register(models.User)
class Accounts(UserAdmin):
    fieldsets = (
        (None, {"fields": ("username", "password", "email")}),
        ("Access", {"fields": ("is_active", "is_staff", "is_superuser")}),
    )
    list_display = ("username", "is_active", "is_staff", "is_superuser", "last_login")
    list_filter = ("is_active", "is_superuser")


def _show(model: type[Model], *columns: str, project_path: str = "project") -> None:
    admin.site.register(model, RawRecords, list_display=("id", *columns), project_path=project_path)


_show(models.Project, "slug", "title", "preset", "created_at", project_path="pk")
_show(models.Membership, "project", "user", "role")
_show(models.Photo, "project_id", "image_id", "name", "split", "removed")
_show(models.Question, "project_id", "qa_id", "text", "answer", "state")
_show(models.Box, "project_id", "box_id", "photo_id", "name", "x", "y", "width", "height")
_show(models.Grounding, "question_id", "box_id", "role", "name", project_path="question__project")
_show(models.Worker, "project_id", "name", "on_team", "suspended", "simulated")
_show(models.Task, "project_id", "stage", "photo_id", "question_id", "seats", "free", "current")
_show(
    models.Assignment,
    *("task_id", "worker_id", "stage", "state", "standing", "submitted_at"),
    project_path="worker__project",
)
_show(models.Visit, "worker_id", "stage", "state", "created_at", project_path="worker__project")
_show(models.Decision, "project_id", "action", "question_id", "created_at", "undone_at")
_show(models.Report, "project_id", "reason", "photo_id", "question_id", "resolved_at")
_show(models.GoldItem, "project_id", "question_id", "good", "in_quiz", "active")
_show(models.Job, "project_id", "title", "state", "created_at", "finished_at")
