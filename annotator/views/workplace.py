"""The annotators' pages. They are the same for everyone: the token never reaches these views."""

from django.urls import path
from django.views.generic import TemplateView

urlpatterns = [
    path(
        "work/<slug:slug>/",
        TemplateView.as_view(template_name="annotator/work/home.html"),
        name="work",
    ),
    path(
        "join/<slug:slug>/",
        TemplateView.as_view(template_name="annotator/work/join.html"),
        name="join",
    ),
]
