from django.urls import path

from annotator.api.quality import analyses, gold, workers

urlpatterns = [
    path("stats", analyses.Stats.as_view()),
    path("analyses/<slug:name>", analyses.AnalysisResult.as_view()),
    path("study", analyses.StartSample.as_view(sample="study")),
    path("ambiguity", analyses.StartSample.as_view(sample="ambiguity")),
    path("gold", gold.GoldItems.as_view()),
    path("gold/<int:qa_id>", gold.OneGoldItem.as_view()),
    path("annotators/<int:worker_id>/quality", workers.Quality.as_view()),
    path("annotators/<int:worker_id>/answers", workers.History.as_view()),
    path("annotators/<int:worker_id>/suspension", workers.Suspension.as_view()),
    path("annotators/<int:worker_id>/quiz", workers.Quiz.as_view()),
]
