"""The Celery app. Each Django app keeps its jobs in its own tasks.py."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sevenw.settings")

app = Celery("sevenw")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Without this, a web server's other threads would send to Celery's unconfigured default app.
app.set_default()
