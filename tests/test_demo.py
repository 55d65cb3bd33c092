"""The demo, started and stopped as a user would."""

import json
import os
import signal
import subprocess
import sys

import httpx
import pytest

from annotator.models import Project
from annotator.progress import unwatched
from annotator.queue import claims
from annotator.stages import STAGES
from sevenw import demo
from tests.conftest import ROOT, free_port, is_listening, wait_until


@pytest.mark.django_db
def test_every_stage_has_work_from_the_start_and_a_restart_adds_nothing():
    first, again = demo.set_up(None, unwatched), demo.set_up(None, unwatched)
    project = Project.objects.get()
    assert (project.photos.count(), project.workers.count()) == (8, demo.SAMPLE_ANNOTATORS)
    assert project.questions.count() == sum(map(len, demo.samples.QUESTIONS.values()))
    assert first["password"] != again["password"]
    worker = project.workers.first()
    assert [stage for stage in STAGES if not claims.count_available(worker, stage)] == []


def test_the_demo_serves_on_a_fresh_home_and_stops_cleanly(tmp_path):
    port = free_port()
    env = os.environ | {
        "SEVENW_HOME": str(tmp_path / "home"),
        "DATABASE_URL": "",
        "DJANGO_SETTINGS_MODULE": "sevenw.settings",
    }
    (tmp_path / "model.py").write_text("raise SystemExit('this is not the model app')")
    command = [sys.executable, ROOT / "manage.py", "demo", "--port", str(port), "--json"]
    with subprocess.Popen(command, env=env, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        try:
            links = json.loads(server.stdout.readline())
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as web:
                token = {"Authorization": f"Bearer {links['annotators'][0]['token']}"}
                reply = web.post(
                    "/api/v1/projects/demo/claim", json={"stage": "vote"}, headers=token
                )
                photo = web.get(reply.json()["assignment"]["task"]["image"]["url"])
                assert photo.headers["Content-Type"] == "image/jpeg"
                assert web.get(links["annotate"]).status_code == 200
                assert web.get("/static/annotator/base.css").headers["Content-Encoding"]
            second = subprocess.run(command, env=env, capture_output=True, text=True)
            assert second.returncode == 1 and "Try another --port" in second.stderr
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    wait_until(lambda: not is_listening(port))
