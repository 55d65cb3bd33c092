"""Mixing votes whose right answer is known in among the real ones."""

import hashlib

from annotator.models import Assignment
from annotator.queue import bars, sql
from annotator.queue.search import Search


def gold_task_id(search: Search) -> int | None:
    """A gold task if one is due, drawn so that a worker cannot tell when."""
    worker, share = search.worker, search.worker.project.gold_share
    if search.stage.name != "vote" or not share:
        return None
    turn = Assignment.objects.filter(worker=worker).order_by("-pk").values_list("pk").first()
    draw = hashlib.sha256(f"{worker.person.pseudonym} {turn}".encode()).digest()
    if int.from_bytes(draw[:4]) / 2**32 >= share:
        return None
    found = sql.rows(
        "SELECT t.id FROM annotator_golditem g CROSS JOIN annotator_task t "
        "WHERE g.project_id = %(project)s AND g.active AND NOT g.in_quiz "
        "AND t.question_id = g.question_id AND t.gold AND t.current "
        f"AND {bars.has_not_seen_question(search.who)} AND {search.allowed_on_any_photo} "
        f"ORDER BY {bars.has_not_seen_photo(search.who)}, t.id LIMIT 1",
        search.parameters,
    )
    return found[0][0] if found else None
