"""Settings, URLs and seeding for the Turkle that throughput.py runs, in Turkle's own environment.

It gets what Sevenw has: WAL, writers that wait their turn, kept connections and no debug mode.
"""

import json
import os
import sys

from django.db.backends.sqlite3.base import DatabaseWrapper

SECRET_KEY = "a throwaway server on loopback"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = "turkle.urls"
USE_TZ = True
STATIC_URL = "/static/"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
TURKLE_AUTO_ACCEPT_DEFAULT = True
INSTALLED_APPS = [
    *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages")),
    *("django.contrib.staticfiles", "guardian", "turkle"),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": os.environ["TURKLE_DATABASE"],
        "OPTIONS": {"timeout": 120},
        "CONN_MAX_AGE": 600,
    }
}
# Turkle's Django is too old for the transaction_mode option.
DatabaseWrapper._start_transaction_under_autocommit = lambda self: self.cursor().execute(
    "BEGIN IMMEDIATE"
)


def seed(tasks: int, annotators: int) -> list[str]:
    """One batch of three answers a task. Gives each annotator's session cookie."""
    import django

    django.setup()
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client
    from turkle.models import Batch, Project, Task

    call_command("migrate", verbosity=0)
    connection.cursor().execute("PRAGMA journal_mode=WAL")
    project = Project.objects.create(name="votes", html_template="${question} <input name=good>")
    batch = Batch.objects.create(name="votes", project=project, assignments_per_task=3)
    Task.objects.bulk_create(
        Task(batch=batch, input_csv_fields={"question": f"What is on table {number}?"})
        for number in range(tasks)
    )
    cookies = []
    for number in range(annotators):
        client = Client()
        client.force_login(User.objects.create(username=f"simulated-{number}"))
        cookies.append(client.cookies["sessionid"].value)
    return cookies


if __name__ == "__main__":
    print(json.dumps(seed(int(sys.argv[1]), int(sys.argv[2]))))
