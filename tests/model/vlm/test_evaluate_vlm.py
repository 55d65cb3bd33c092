import base64
import io
import itertools
import re

import pytest
from django.core.management import CommandError
from PIL import Image

from model.models import Run
from model.vlm import endpoint
from tests.chat_server import chat_server
from tests.factories import POINTING, add_accepted, add_photo
from tests.trained import command, printed

KEY = "sk-made-up-for-a-test"
SIGHTED = ("--task=telling", "--inputs=question+image")


@pytest.fixture(autouse=True)
def questions(transactional_db, project, monkeypatch):
    monkeypatch.setenv("SEVENW_VLM_KEY", KEY)
    for _ in range(3):
        add_accepted(photo := add_photo(project, split="test", writing=False))
    add_accepted(photo, POINTING)


def flags(server, *more):
    return "evaluate_vlm", "pets", "--endpoint", server.url, "--model=m", "--per-minute=1e5", *more


def evaluate(server, *more):
    return command(*flags(server, *more))["runs"]


def parts(request):
    content = request["messages"][0]["content"]
    if isinstance(content, str):
        return content, None
    jpeg = base64.b64decode(content[0]["image_url"]["url"].partition(",")[2])
    return content[1]["text"], Image.open(io.BytesIO(jpeg))


def looking(request):
    """Right when it has the photo; otherwise it always says A."""
    text, image = parts(request)
    if "hidden" in text:
        assert image is None or image.getpixel((600, 400)) == (128, 128, 128)
        return "A"
    if "boxes" not in text:
        return re.search(r"(\w)\. A cat", text)[1]
    label = image.getpixel((14, 14))  # inside the true box's corner
    colours = {"A": (230, 25, 75), "B": (0, 80, 255), "C": (0, 138, 46), "D": (180, 0, 200)}
    return min(
        colours, key=lambda x: sum(abs(a - b) for a, b in zip(colours[x], label, strict=True))
    )


@pytest.mark.database
def test_both_tasks_with_and_without_the_photo():
    with chat_server(looking) as server:
        found = evaluate(server)
        assert evaluate(server) == found and len(server.seen) == 32  # nothing is asked twice

    assert [(run["task"], run["label"], run["accuracy"]["overall"]) for run in found] == [
        ("telling", "m (Question + Image)", 1),
        ("telling", "m (Question)", 0.25),
        ("pointing", "m (Question + Image)", 1),
        ("pointing", "m (Question)", 0.25),
    ]
    assert found[1]["letters"] == {"A": 12} and found[0]["best_blind"]["overall"] == 0.25
    assert {header for _, header, _ in server.seen} == {f"Bearer {KEY}"}


def test_unparseable_replies_count_as_wrong_and_are_shown():
    replies = itertools.cycle([True, False])
    with chat_server(
        lambda request: looking(request) if next(replies) else "Who knows\0"
    ) as server:
        [run] = evaluate(server, *SIGHTED, "--concurrency=1")
        assert "'Who knows'" in printed(*flags(server, *SIGHTED))
    assert (run["accuracy"]["overall"], run["unparseable"], run["replies"]) == (0.5, 6, 12)


def test_a_failed_run_resumes_and_the_key_is_stored_nowhere():
    count = itertools.count()

    def failing_once(request):
        if next(count) == 5:
            return 401, {"error": {"message": f"Bad key {KEY}"}}, {}
        return looking(request)

    with chat_server(failing_once) as server:
        with pytest.raises(CommandError, match=r"401: Bad key \[key\].*of 12 replies are kept"):
            evaluate(server, *SIGHTED)
        stored = printed("dumpdata", "model", "annotator.job")
        assert server.url in stored and KEY not in stored
        [run] = evaluate(server, *SIGHTED)
    assert (run["accuracy"]["overall"], len(server.seen), Run.objects.count()) == (1, 13, 1)


def test_it_keeps_to_the_rate_and_waits_when_told_to():
    count = itertools.count()

    def busy_once(request):
        return (429, {}, {"Retry-After": "0.7"}) if next(count) == 0 else "A"

    with chat_server(busy_once) as server:
        [run] = evaluate(server, *SIGHTED, "--sample=1", "--concurrency=1", "--per-minute=600")
    times = [time for time, _, _ in server.seen]
    assert len(times) == 5 and times[1] - times[0] >= 0.7 and times[4] - times[0] >= 1.0
    assert run["label"].startswith("m, sample of 1") and run["questions"]["overall"] == 1


def test_a_sample_says_that_its_baselines_are_not_its_own():
    with chat_server(looking) as server:
        assert "Best blind (whole split)" in printed(*flags(server, *SIGHTED, "--sample=1"))
        assert "whole split" not in printed(*flags(server, *SIGHTED))


def test_fields_of_the_request_can_be_added_and_removed():
    with chat_server(lambda request: "A") as server:
        evaluate(server, *SIGHTED, "--rotations=1", '--request={"max_tokens": null, "seed": 3}')
    assert [set(request) for _, _, request in server.seen] == [
        {"model", "messages", "temperature", "seed"}
    ] * 3


@pytest.mark.parametrize(
    ("reply", "cause"),
    [((200, "<html>", {}), "chat-completions"), ((503, "busy", {"Retry-After": 0}), "503")],
)
def test_a_broken_endpoint_is_named(reply, cause):
    with chat_server(lambda request: reply) as server, pytest.raises(CommandError, match=cause):
        evaluate(server, *SIGHTED, "--concurrency=1")
    assert len(server.seen) == (endpoint.MAX_TRIES if cause == "503" else 1)


def test_a_key_in_the_wrong_place_is_refused_before_it_is_stored():
    with chat_server(looking) as server:
        for wrong in (f"--key-variable={KEY}", f"--endpoint={server.url}?key={KEY}"):
            with pytest.raises(CommandError, match="--key-variable"):
                evaluate(server, wrong)
    assert not Run.objects.exists() and not server.seen
