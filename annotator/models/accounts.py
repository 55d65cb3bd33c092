"""Staff: the people who run and review projects. Annotators have no account."""

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    pass


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        REVIEWER = "reviewer"

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    project = models.ForeignKey("Project", models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_role")]


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
