"""The one function that derives a question's state from its answers and reviewers' decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotator.models import Assignment, Decision, Question

State = Question.State

# After this many second looks that each found a true "wrong" answer, a reviewer must step in.
MAX_SECOND_LOOKS = 3


class TaskKey(NamedTuple):
    stage: str
    revision: int
    follows: int


class Wanted(NamedTuple):
    seats: int
    offered: int
    brief: dict[str, Any]


class Done(NamedTuple):
    """What an existing task was asked, and the answers to it that count."""

    brief: dict[str, Any]
    answers: list[Assignment]


@dataclass
class Plan:
    state: str = State.VOTING
    tasks: dict[TaskKey, Wanted] = field(default_factory=dict)
    revisions: dict[str, int] = field(default_factory=dict)
    good_votes: int = 0
    bad_votes: int = 0
    wrong_answers: list[str] = field(default_factory=list)
    wrong_choices_source: Assignment | None = None
    groundings_source: Assignment | None = None


def derive(
    question: Question,
    decisions: Sequence[Decision],
    done: Mapping[TaskKey, Done],
    *,
    author_set_aside: bool,
) -> Plan:
    """`decisions` are those in force, oldest first. Reads nothing else and writes nothing."""
    planner = _Planner(question, done)
    plan, verdict = planner.plan, None
    for decision in decisions:
        plan.revisions |= dict.fromkeys(decision.redo, decision.pk)
        if decision.action in (Decision.Action.ACCEPT, Decision.Action.REJECT):
            verdict = decision.action == Decision.Action.ACCEPT
        elif "vote" in decision.redo and (
            decision.action == Decision.Action.SEND_BACK or not verdict
        ):
            verdict = None

    if question.photo.removed or (author_set_aside and not verdict):
        plan.state = State.WITHDRAWN
        return plan
    passed = planner.vote(verdict)
    if not passed:
        plan.state = State.VOTING if passed is None else State.REJECTED
        return plan
    plan.state = planner.wrong_boxes() if question.is_pointing else planner.wrong_answers()
    planner.groundings()
    if plan.state == State.ACCEPTED:
        planner.studies()
    return plan


class _Planner:
    def __init__(self, question: Question, done: Mapping[TaskKey, Done]) -> None:
        self.question, self.done = question, done
        self.plan = Plan()
        if not question.needs_wrong_choices:
            self.plan.wrong_answers = question.wrong_answers

    def vote(self, verdict: bool | None) -> bool | None:
        """Whether the question passed, or None while that is open."""
        question, plan = self.question, self.plan
        votes = [vote.answer["good"] for vote in self._answers("vote") if vote.answer]
        plan.good_votes, plan.bad_votes = votes.count(True), votes.count(False)
        if verdict is not None:
            return verdict
        if not question.votes_needed:
            return True
        to_accept = question.accept_at - plan.good_votes
        to_reject = question.votes_needed - question.accept_at + 1 - plan.bad_votes
        offered = question.votes_needed
        if question.project.early_stop:
            offered = min(offered, len(votes) + max(0, min(to_accept, to_reject)))
        plan.tasks[self._key("vote")] = Wanted(question.votes_needed, offered, {})
        return True if to_accept <= 0 else False if to_reject <= 0 else None

    def wrong_boxes(self) -> str:
        if self.question.needs_wrong_choices:
            self.plan.wrong_choices_source = self._ask_one("distract-boxes")
            if self.plan.wrong_choices_source is None:
                return State.DISTRACTING
        return State.ACCEPTED

    def wrong_answers(self) -> str:
        plan = self.plan
        if self.question.needs_wrong_choices:
            if not self._take_distractors(None, {}):
                return State.DISTRACTING
        elif first_look := self.done.get(self._key("second-look")):
            # Given wrong answers that a rewrite has since replaced live on in their second look.
            plan.wrong_answers = first_look.brief["choices"]
        refused: list[str] = []
        for looks in range(1, MAX_SECOND_LOOKS + 1 if self.question.needs_second_look else 0):
            choices = plan.wrong_answers
            look = self._ask_one("second-look", plan.wrong_choices_source, {"choices": choices})
            if look is None or look.answer is None:
                return State.CHECKING
            if not look.answer["could_be_true"]:
                break
            if looks == MAX_SECOND_LOOKS:
                return State.STUCK
            refused = refused + [choices[place] for place in look.answer["could_be_true"]]
            keep = [choice for choice in choices if choice not in refused]
            if not self._take_distractors(look, {"keep": keep, "refused": refused}):
                return State.DISTRACTING
        return State.ACCEPTED

    def groundings(self) -> None:
        question, plan = self.question, self.plan
        if question.needs_groundings:
            plan.groundings_source = self._ask_one("ground")
            if plan.groundings_source is None:
                return
        self._ask("ambiguity", question.ambiguity_seats, plan.groundings_source)

    def studies(self) -> None:
        question, source = self.question, self.plan.wrong_choices_source
        if not question.is_pointing:
            self._ask("study-question", question.study_seats, source)
        self._ask("study-image", question.study_seats, source)

    def _take_distractors(self, look: Assignment | None, brief: dict[str, Any]) -> bool:
        written = self._ask_one("distract", look, brief)
        if written is None or written.answer is None:
            return False
        self.plan.wrong_choices_source = written
        self.plan.wrong_answers = written.answer["distractors"]
        return True

    def _ask_one(
        self, stage: str, follows: Assignment | None = None, brief: dict[str, Any] | None = None
    ) -> Assignment | None:
        self.plan.tasks[self._key(stage, follows)] = Wanted(1, 1, brief or {})
        return next(iter(self._answers(stage, follows)), None)

    def _ask(self, stage: str, seats: int, follows: Assignment | None) -> None:
        if seats:
            self.plan.tasks[self._key(stage, follows)] = Wanted(seats, seats, {})

    def _answers(self, stage: str, follows: Assignment | None = None) -> list[Assignment]:
        done = self.done.get(self._key(stage, follows))
        return done.answers if done else []

    def _key(self, stage: str, follows: Assignment | None = None) -> TaskKey:
        return TaskKey(stage, self.plan.revisions.get(stage, 0), follows.pk if follows else 0)
