import re

from tests.factories import add_photo, add_workers, do

PEOPLE = "/projects/pets/people/"


def claim(client, token, stage="write"):
    headers = {"Authorization": f"Bearer {token}"}
    url = "/api/v1/projects/pets/claim"
    return client.post(url, {"stage": stage}, "application/json", headers=headers).status_code


def tokens_in(reply):
    return re.findall(r'value="[^"]+#\w+=(\w+)"', reply.text)


def test_each_name_gets_one_working_link(staff_client, client, project):
    add_photo(project)
    reply = staff_client.post(
        PEOPLE + "add/", {"names": "Ana\r\n\r\n ana \r\nBo", "stages": "write"}
    )
    assert sorted(claim(client, token) for token in tokens_in(reply)) == [200, 204]
    assert [worker.stages for worker in project.workers.all()] == [["write"], ["write"]]
    assert "no-store" in reply["Cache-Control"]


def test_one_bad_name_adds_nobody(staff_client, project):
    reply = staff_client.post(PEOPLE + "add/", {"names": "Ana\n" + "B" * 61})
    assert "Shorten it" in reply.text
    assert not project.workers.exists()


def test_revoking_ends_old_links_and_a_new_one_works(staff_client, client, project):
    add_photo(project)
    (worker,) = add_workers(project, 1)
    page = f"{PEOPLE}{worker.pk}/"
    staff_client.post(page, {"action": "revoke"})
    (fresh,) = tokens_in(staff_client.post(page, {"action": "link"}))
    assert (claim(client, worker.token), claim(client, fresh)) == (401, 200)


def test_stages_are_limited_and_freed(staff_client, project):
    (worker,) = add_workers(project, 1)
    for stages in (["vote", "ground"], []):
        staff_client.post(f"{PEOPLE}{worker.pk}/", {"action": "stages", "stages": stages})
        worker.refresh_from_db()
        assert worker.stages == stages


def test_an_invitation_works_until_it_is_closed(staff_client, client, project):
    (token,) = tokens_in(
        staff_client.post(PEOPLE + "invite/", {"label": "Class", "stages": "vote"})
    )

    def join(name):
        client.post(
            "/api/v1/projects/pets/join", {"invite": token, "name": name}, "application/json"
        )

    join("Ana")
    staff_client.post(f"{PEOPLE}invite/{project.invitations.get().pk}/close")
    join("Bo")
    assert list(project.workers.values_list("name", "stages")) == [("Ana", ["vote"])]


def test_the_list_counts_each_persons_answers(staff_client, project):
    add_photo(project)
    writer, idle = add_workers(project, 2, stages=["write"])
    do(writer, "write")
    rows = staff_client.get(PEOPLE).context["rows"]
    assert {worker: activity.answers for worker, activity in rows} == {writer: 1, idle: None}


def test_personal_data_is_erased_from_the_page_and_the_api(staff_client, staff_api, project):
    first, second = add_workers(project, 2)
    staff_client.post(f"{PEOPLE}{first.pk}/", {"action": "erase"})
    staff_api.post(f"/api/v1/projects/pets/annotators/{second.pk}/erase")
    assert [worker.name == worker.person.pseudonym for worker in project.workers.all()] == [
        True
    ] * 2
