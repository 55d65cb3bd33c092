from django.urls import URLPattern, URLResolver, include, path

from annotator.views.staff.navigation import add_page
from model import api
from model.views import analyses, asking, runs

add_page("Models", "models", group="Results", order=30, icon="models")

_HEAT = {"heat": True}

_run_pages = [
    path("", runs.detail, name="run"),
    path("curves", runs.live_curves, name="run-curves"),
    path("act", runs.act, name="run-act"),
    path("download/<slug:part>", runs.download, name="run-download"),
    path("analysis/", analyses.analysis, name="run-analysis"),
    path("people/", analyses.beside_people, name="run-people"),
    path("predictions/", analyses.predictions, name="predictions"),
    path("predictions/<int:qa_id>/", analyses.prediction, name="prediction"),
    path("predictions/<int:qa_id>/photo.jpg", analyses.picture),
    path("predictions/<int:qa_id>/attention.jpg", analyses.picture, _HEAT),
    path("predictions/<int:qa_id>/attention-<int:word>.jpg", analyses.picture, _HEAT),
    path("ask/", asking.ask, name="ask"),
    path("ask/<int:job_id>/", asking.ask, name="asked"),
    path("ask/<int:job_id>/photo.jpg", asking.picture),
    path("ask/<int:job_id>/attention.jpg", asking.picture, _HEAT),
    path("ask/<int:job_id>/attention-<int:word>.jpg", asking.picture, _HEAT),
]
_pages: list[URLPattern | URLResolver] = [
    path("", runs.listing, name="models"),
    path("activity", runs.activity, name="models-activity"),
    path("new/", runs.start, name="start-run"),
    path("compare/", runs.compare, name="compare-runs"),
    path("score/", runs.score, name="score-results"),
    path("jobs/<int:job_id>/progress", runs.job_progress, name="gpu-job-progress"),
    path("runs/<int:run_id>/", include(_run_pages)),
]
_api = [
    path("runs", api.Runs.as_view()),
    path("runs/grid", api.Grid.as_view()),
    path("runs/comparison", api.Comparison.as_view()),
    path("runs/<int:run_id>", api.OneRun.as_view()),
    path("runs/<int:run_id>/cancel", api.Cancel.as_view()),
    path("runs/<int:run_id>/resume", api.Resume.as_view()),
    path("runs/<int:run_id>/evaluate", api.Evaluate.as_view()),
    path("runs/<int:run_id>/ask", api.Ask.as_view()),
    path("runs/<int:run_id>/analyses", api.Analyses.as_view()),
    path("runs/<int:run_id>/download/<slug:part>", api.Download.as_view()),
    path("gpu-jobs/<int:job_id>", api.OneJob.as_view()),
    path("results", api.Results.as_view()),
]

urlpatterns = [
    path("projects/<slug:project>/models/", include(_pages)),
    path("api/v1/projects/<slug:project>/", include(_api)),
]
