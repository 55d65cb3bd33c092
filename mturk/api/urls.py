from django.urls import path

from mturk.api import batches, books, review

_VIEWS = {
    "": batches.Status,
    "/quote": batches.Quote,
    "/publish": batches.Publish,
    "/sync": batches.Sync,
    "/stop": batches.Stop,
    "/delete-finished": batches.DeleteFinished,
    "/submissions": review.Submissions,
    "/submissions/<int:submission_id>/decision": review.Decide,
    "/submissions/<int:submission_id>/bonus": review.GrantBonus,
    "/bonuses/<int:bonus_id>/resolve": review.ResolveBonus,
    "/exclusions": review.Exclusions,
    "/exclusions/<int:exclusion_id>": review.Readmit,
    "/budget": books.Budget,
    "/ledger": books.Ledger,
    "/ledger.csv": books.LedgerCsv,
    "/top-up": books.TopUp,
    "/piece-rates": books.PieceRates,
    "/payouts": books.Payouts,
}

urlpatterns = [
    path(f"api/v1/projects/<slug:project>/crowds{route}", view.as_view())
    for route, view in _VIEWS.items()
]
