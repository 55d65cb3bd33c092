"""What paid workers really earned an hour, and topping that up to a chosen wage."""

from collections import defaultdict
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Decimal
from functools import cache
from statistics import median
from typing import Any

from django.db.models import Q, Sum

from annotator.errors import Conflict
from annotator.models import Project, User
from annotator.stages import stage_named
from mturk.budget import locked, position
from mturk.connect import market_at
from mturk.models import Bonus, Submission
from mturk.money import ZERO, read_amount, show, to_cents

# A tab left open is not work: a visit is credited with at most this many times the stage's median.
SLOWEST_CREDITED = 3


@dataclass(frozen=True)
class PaidVisit:
    submission: int
    stage: str
    market: str
    endpoint: str
    worker_id: str
    seconds: float
    pay: Decimal  # with bonuses, those under way too


@dataclass(frozen=True)
class HourlyPay:
    stage: str
    visits: int
    hours: float
    overall: Decimal
    lowest: Decimal  # of any one worker


@dataclass(frozen=True)
class TopUp:
    wage: Decimal
    live: bool
    currency: str
    bonuses: list[Bonus]  # not saved yet

    @property
    def total(self) -> Decimal:
        return sum((bonus.amount + bonus.fee for bonus in self.bonuses), ZERO)

    def as_json(self) -> dict[str, Any]:
        return {
            "wage": self.wage,
            "bonuses": len(self.bonuses),
            "total": self.total,
            "currency": self.currency,
        }


def paid_visits(project: Project, *, live: bool, market: str | None = None) -> list[PaidVisit]:
    approved = Submission.objects.filter(
        listing__batch__project=project, listing__batch__live=live, status="approved", seconds__gt=0
    )
    rows = list(
        approved.annotate(
            extra=Sum("bonuses__amount", filter=~Q(bonuses__state=Bonus.State.FAILED), default=ZERO)
        )
        .order_by("pk")
        .values_list(
            "pk",
            *(f"listing__batch__{name}" for name in ("stage", "market", "endpoint", "reward")),
            "worker_id",
            "seconds",
            "extra",
        )
    )
    times = defaultdict(list)
    for _, stage, *_, seconds, _ in rows:
        times[stage].append(seconds)
    longest = {stage: SLOWEST_CREDITED * median(each) for stage, each in times.items()}
    return [
        PaidVisit(
            key,
            stage,
            name,
            endpoint,
            worker,
            min(seconds, longest[stage]),
            reward + to_cents(extra),
        )
        for key, stage, name, endpoint, reward, worker, seconds, extra in rows
        if market in (None, name)
    ]


def hourly_pay(project: Project, *, live: bool, market: str | None = None) -> list[HourlyPay]:
    stages = defaultdict(list)
    for visits in _by_worker(paid_visits(project, live=live, market=market)):
        stages[visits[0].stage].append(visits)
    report = []
    for stage, workers in stages.items():
        everyone = [visit for visits in workers for visit in visits]
        lowest = min(map(_rate, workers))
        report.append(
            HourlyPay(stage, len(everyone), float(_hours(everyone)), _rate(everyone), lowest)
        )
    return report


def quote_top_up(
    project: Project,
    wage: object,
    *,
    live: bool,
    market: str | None = None,
    stage: str | None = None,
) -> TopUp:
    """One bonus for each worker and stage whose pay falls short of the wage."""
    hourly, currency = read_amount(wage, "wage"), position(project, live=live).currency
    if stage:
        stage_named(stage)
    fee = cache(lambda name, endpoint, amount: market_at(name, endpoint).fee(amount))
    reason = (
        f"This brings your pay for our tasks up to {show(hourly, currency)} an hour. Thank you."
    )
    return TopUp(
        hourly,
        live,
        currency,
        [
            Bonus(
                submission_id=visit.submission,
                amount=amount,
                fee=fee(visit.market, visit.endpoint, amount),
                reason=reason,
            )
            for visit, amount in _shortfalls(project, hourly, live)
            if stage in (None, visit.stage) and market in (None, visit.market)
        ],
    )


def commit_top_up(
    project: Project, agreed: TopUp, *, max_total: object = None, user: User | None = None
) -> int:
    """Store the bonuses under the cap, for the next sync to pay. Returns how many."""
    if max_total is not None and agreed.total > read_amount(max_total, "max_total", least=ZERO):
        raise Conflict(f"The top-up now costs {show(agreed.total, agreed.currency)}. Look again.")
    with locked(project):
        still_due = {
            (visit.submission, amount)
            for visit, amount in _shortfalls(project, agreed.wage, agreed.live)
        }
        due = [each for each in agreed.bonuses if (each.submission_id, each.amount) in still_due]
        if due:
            position(project, live=agreed.live).require(replace(agreed, bonuses=due).total)
        for bonus in due:
            bonus.user = user
        return len(Bonus.objects.bulk_create(due))


def _shortfalls(project: Project, wage: Decimal, live: bool) -> list[tuple[PaidVisit, Decimal]]:
    owed = (
        (visits[-1], to_cents(wage * _hours(visits), ROUND_CEILING) - _pay(visits))
        for visits in _by_worker(paid_visits(project, live=live))
    )
    return [(visit, amount) for visit, amount in owed if amount > 0]


def _by_worker(visits: list[PaidVisit]) -> list[list[PaidVisit]]:
    groups = defaultdict(list)
    for visit in visits:
        groups[visit.stage, visit.market, visit.worker_id].append(visit)
    return list(groups.values())


def _hours(visits: list[PaidVisit]) -> Decimal:
    return Decimal(sum(visit.seconds for visit in visits)) / 3600


def _pay(visits: list[PaidVisit]) -> Decimal:
    return sum((visit.pay for visit in visits), ZERO)


def _rate(visits: list[PaidVisit]) -> Decimal:
    return to_cents(_pay(visits) / _hours(visits))
