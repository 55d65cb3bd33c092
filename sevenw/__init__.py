"""Sevenw: settings, URLs, the Celery app and reports that draw on every app."""
