from mturk.models.books import Account, Entry, Payout, PieceRate
from mturk.models.offers import Autopilot, Batch, Exclusion, Listing, Terms
from mturk.models.work import Attempt, Bonus, Submission

__all__ = [
    "Account",
    "Attempt",
    "Autopilot",
    "Batch",
    "Bonus",
    "Entry",
    "Exclusion",
    "Listing",
    "Payout",
    "PieceRate",
    "Submission",
    "Terms",
]
