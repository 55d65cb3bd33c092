"""Within one web process, requests that change the queue run one at a time.

They wait for the queue's lock in any case. If they ran meanwhile, the thread that holds it would
have to win Python's interpreter back from them after every statement, which halves the throughput.
One thread runs them all, so they share one database connection, whose plans and caches stay warm.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from typing import Any

from annotator.api.parsers import MAX_JSON_BYTES
from sevenw.shortcut import CHANGES_THE_QUEUE

Application = Callable[[dict[str, Any], Any], Any]


def taking_turns(application: Application) -> Application:
    line = ThreadPoolExecutor(max_workers=1)  # Its thread starts on first use, after the fork.

    def answer(environ: dict[str, Any], start_response: Any) -> list[bytes]:
        # Closing the response is what has Django drop this thread's connection if it is broken.
        with closing(application(environ, start_response)) as response:
            return list(response)

    def in_turn(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if CHANGES_THE_QUEUE.fullmatch(environ["PATH_INFO"]):
            length = int(environ.get("CONTENT_LENGTH") or 0)
            if 0 < length <= MAX_JSON_BYTES:
                # Read first, so that a slow connection holds nobody up.
                environ["wsgi.input"] = BytesIO(environ["wsgi.input"].read(length))
                return line.submit(answer, environ, start_response).result()
        return application(environ, start_response)

    return in_turn
