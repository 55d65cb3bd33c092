"""Celery's entry points."""

from celery import shared_task

from annotator import jobs
from annotator.queue.leases import release_expired


@shared_task
def run_job(job_id: int) -> None:
    jobs.run(job_id)


@shared_task
def sweep() -> None:
    release_expired()
    jobs.requeue_lost()
