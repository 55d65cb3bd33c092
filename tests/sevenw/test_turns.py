import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from django.urls import reverse

from sevenw.turns import taking_turns


def request(path, body=None):
    return {"PATH_INFO": path, "CONTENT_LENGTH": "2", "wsgi.input": body or BytesIO(b"{}")}


def run_side_by_side(path):
    """Whether two requests can be inside the application at once."""
    both_inside = threading.Barrier(2)

    def application(environ, start_response):
        try:
            both_inside.wait(0.5)
        except threading.BrokenBarrierError:
            return BytesIO(b"alone")
        return BytesIO(b"together")

    served = taking_turns(application)
    with ThreadPoolExecutor(2) as pool:
        return all(pool.map(lambda _: b"together" in served(request(path), None), range(2)))


@pytest.mark.parametrize(("route", "argument"), [("claim", "pets"), ("submit", 7), ("skip", 7)])
def test_changes_to_the_queue_take_turns(route, argument):
    assert not run_side_by_side(reverse(route, args=[argument]))


def test_other_requests_do_not():
    assert run_side_by_side("/api/v1/assignments/7/advice")


def test_a_slow_connection_holds_nobody_up():
    reading, arrived = threading.Event(), threading.Event()

    class Slow:
        def read(self, length):
            reading.set()
            return b"{}" if arrived.wait(10) else b"gave up"

    served = taking_turns(lambda environ, _: environ["wsgi.input"])
    path = reverse("submit", args=[7])
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(served, request(path, Slow()), None)
        reading.wait(10)
        assert served(request(path), None) == [b"{}"]
        arrived.set()
        assert slow.result() == [b"{}"]


def test_one_thread_answers_them_all_and_closes_each_response():
    threads = []

    class Response(BytesIO):
        def close(self):
            threads.append(threading.current_thread())

    responses = [Response(), Response()]
    waiting = iter(responses)
    served = taking_turns(lambda *_: next(waiting))
    for _ in responses:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(served, request(reverse("skip", args=[7])), None).result()
    first, second = threads
    assert first is second
