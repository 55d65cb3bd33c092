"""Within one web process, requests that change the queue run one at a time.

They wait for the queue's lock in any case. If they ran meanwhile, the thread that holds it would
have to win Python's interpreter back from them after every statement, which halves the throughput.
"""

import re
import threading
from collections.abc import Callable, Iterable
from io import BytesIO
from typing import Any

from annotator.api.parsers import MAX_JSON_BYTES

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]

_CHANGES_THE_QUEUE = re.compile(r"/api/v1/(projects/[^/]+/claim|assignments/\d+/(submit|skip))")


def taking_turns(application: Application) -> Application:
    turn = threading.Lock()

    def in_turn(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if _CHANGES_THE_QUEUE.fullmatch(environ["PATH_INFO"]):
            length = int(environ.get("CONTENT_LENGTH") or 0)
            if 0 < length <= MAX_JSON_BYTES:
                # Read first, so that a slow connection holds nobody up.
                environ["wsgi.input"] = BytesIO(environ["wsgi.input"].read(length))
                with turn:
                    return application(environ, start_response)
        return application(environ, start_response)

    return in_turn
