import io

import pytest
from PIL import Image

from annotator.review import decisions
from annotator.views.staff import questions as question_pages
from annotator.views.staff.questions import linked_words
from tests.factories import POINTING, add_accepted, add_photo, add_workers, do

pytestmark = pytest.mark.database
QUESTIONS = "/projects/pets/questions/"


@pytest.fixture
def writer(project, owner):
    """Questions 1 and 2 are imported and on photo 1; the writer's 3 and 4 are on photo 2."""
    first = add_photo(project, split="test", writing=False)
    add_accepted(first, {"question": "Who is 100% <b>asleep</b>?", "answer": "The Dog."})
    decisions.reject(add_accepted(first, POINTING), owner)
    add_photo(project)
    (writer,) = add_workers(project, 1)
    do(writer, "write")
    return writer


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ({}, [4, 3, 2, 1]),
        ({"q": "ASLEEP"}, [4, 2, 1]),
        ({"q": "dog asleep"}, [1]),
        ({"q": "%"}, [1]),
        ({"type": "which", "state": "voting"}, [4]),
        ({"photo": "1"}, [2, 1]),
        ({"photo": "2.JPG"}, [4, 3]),
        ({"photo": "9" * 30}, []),
        ({"split": "test", "reviewed": "false"}, [1]),
        ({"reviewed": "true"}, [2]),
    ],
)
def test_the_page_and_the_api_find_the_same(staff_client, staff_api, writer, search, found):
    listed = staff_client.get(QUESTIONS, search).context["questions"]
    assert [question.qa_id for question in listed] == found
    rows = staff_api.get("/api/v1/projects/pets/questions", search).json()["results"]
    assert [row["qa_id"] for row in rows] == found


def test_questions_are_found_by_writer(staff_client, writer):
    listed = staff_client.get(QUESTIONS, {"worker": writer.pk}).context["questions"]
    assert [question.qa_id for question in listed] == [4, 3]


@pytest.mark.parametrize("search", [{"state": "lost"}, {"worker": "x"}, {"q": "a\0b"}])
def test_a_bad_filter_is_named(staff_client, staff_api, search):
    assert staff_client.get(QUESTIONS, search).status_code == 400
    reply = staff_api.get("/api/v1/projects/pets/questions", search)
    assert (reply.status_code, reply.json()["fields"].keys()) == (400, search.keys())


def test_a_search_that_was_cut_short_cannot_be_decided_whole(staff_client, writer, monkeypatch):
    assert staff_client.get(QUESTIONS).context["all_ids"] == "4 3 2 1"
    monkeypatch.setattr(question_pages, "MAX_QUESTIONS", 3)
    reply = staff_client.get(QUESTIONS)
    assert "The newest 3 matches" in reply.text
    assert not reply.context["all_ids"]


@pytest.mark.parametrize("page", ["questions/", "questions/1/", "photos/1/"])
def test_what_people_typed_stays_text(staff_client, writer, page):
    text = staff_client.get(f"/projects/pets/{page}").text
    assert "&lt;b&gt;asleep" in text
    assert "<b>" not in text


def test_words_are_cut_at_overlapping_mentions():
    spans = [("question", 2, 9), ("answer", 0, 1), ("question", 6, 9)]
    boxes = [{"mention": {"in": part, "start": start, "end": end}} for part, start, end in spans]
    pieces = linked_words("🙂 red cat?", "question", [*boxes, {}])
    assert pieces == [("🙂 ", []), ("red ", [0]), ("cat", [0, 2]), ("?", [])]


def test_a_thumbnail_is_small_and_private(staff_client, project):
    add_photo(project, size=(1600, 800))
    reply = staff_client.get("/projects/pets/photos/1/file?small")
    assert Image.open(io.BytesIO(reply.content)).size == (400, 200)
    assert "private" in reply["Cache-Control"]


def test_a_question_whose_photo_has_not_arrived_can_be_seen(staff_client, project):
    add_accepted(add_photo(project, writing=False))
    project.photos.update(content=None)
    for page in ("questions/", "questions/1/", "photos/", "photos/1/"):
        assert staff_client.get(f"/projects/pets/{page}").status_code == 200
    assert staff_client.get("/projects/pets/photos/1/file").status_code == 404
