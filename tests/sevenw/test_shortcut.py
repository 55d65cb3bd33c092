import pytest
from django.urls import reverse

from sevenw.shortcut import CHANGES_THE_QUEUE

CLAIM = reverse("claim", args=["my-pets_2"])


def test_it_covers_the_three_routes():
    for path in (CLAIM, reverse("submit", args=[7]), reverse("skip", args=[7])):
        assert CHANGES_THE_QUEUE.fullmatch(path)


def test_the_host_is_still_checked_and_the_reply_is_whole(client):
    assert client.post(CLAIM, headers={"Host": "elsewhere.example"}).status_code == 400
    reply = client.post(CLAIM)
    assert reply.status_code == 401 and "Bearer TOKEN" in reply.json()["detail"]
    assert reply["Content-Length"] == str(len(reply.content))
    assert reply["X-Content-Type-Options"] == "nosniff"


@pytest.mark.django_db
def test_a_staff_session_does_not_stand_in_for_a_token(staff_client):
    assert staff_client.post(CLAIM).status_code == 401
