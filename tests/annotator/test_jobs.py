import pytest
from django.utils import timezone

from annotator import jobs
from annotator.errors import Refusal
from annotator.models import Job

pytestmark = pytest.mark.django_db


def rename(project, *, progress, to):
    if not to:
        raise Refusal("Give a title.")
    progress("Renaming", 1, 1)
    project.title += to
    project.save()
    return project.title


def test_a_job_delivered_twice_runs_once(project):
    job = jobs.start(project, rename, title="Rename", to="Cats")
    jobs.run(job.pk)
    jobs.run(job.pk)
    job.refresh_from_db()
    assert (job.state, job.result, job.step, job.attempts) == ("done", "Cats", "Renaming", 1)


def test_a_refusal_is_the_jobs_error(project):
    job = jobs.start(project, rename, title="Rename", to="")
    jobs.run(job.pk)
    job.refresh_from_db()
    assert (job.state, job.error) == ("failed", "Give a title.")


@pytest.mark.parametrize(("attempts", "state"), [(1, "queued"), (jobs.MAX_ATTEMPTS, "failed")])
def test_the_sweep_finds_a_job_whose_worker_died(project, attempts, state):
    dead, alive = (jobs.start(project, rename, title="Rename", to="Cats") for _ in range(2))
    Job.objects.update(state="running", attempts=attempts)
    Job.objects.filter(pk=dead.pk).update(heartbeat_at=timezone.now() - jobs.LOST_AFTER * 2)
    jobs.requeue_lost()
    assert dict(Job.objects.values_list("pk", "state")) == {dead.pk: state, alive.pk: "running"}
