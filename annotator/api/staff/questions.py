"""Reading photos, questions and the answers behind them."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.staff.base import ProjectView, documented, query_parameters
from annotator.models import Assignment, Grounding, Photo, Project, Question
from annotator.review.search import find_photos, find_questions, with_boxes
from annotator.views.staff.filters import PhotoFilters, QuestionFilters


class NamedBoxSerializer(serializers.Serializer):
    name = serializers.CharField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    width = serializers.FloatField()
    height = serializers.FloatField()
    mention = serializers.DictField(required=False, help_text='{"in", "start", "end"}')


class StaffImageSerializer(serializers.Serializer):
    url = serializers.CharField(help_text="A resized copy, for a signed-in browser.")
    width = serializers.IntegerField(help_text="Of the upright, full-size photo.")
    height = serializers.IntegerField()


def photo_image(project: Project, photo: Photo) -> dict[str, Any] | None:
    if photo.content is None:
        return None
    url = reverse("photo-file", args=[project.slug, photo.image_id])
    return {"url": url, "width": photo.content.width, "height": photo.content.height}


class PhotoSerializer(serializers.ModelSerializer):
    image = serializers.SerializerMethodField()

    class Meta:
        model = Photo
        fields = (
            *("image_id", "name", "split", "group", "licence", "credit", "source_url"),
            *("removed", "image"),
        )

    @extend_schema_field(StaffImageSerializer(allow_null=True))
    def get_image(self, photo: Photo) -> dict[str, Any] | None:
        return photo_image(self.context["project"], photo)


class QuestionSerializer(serializers.ModelSerializer):
    """Takes questions from `with_boxes`."""

    photo = PhotoSerializer()
    question = serializers.CharField(source="text")
    wrong_answers = serializers.ListField(child=serializers.CharField())
    box = serializers.SerializerMethodField()
    wrong_boxes = serializers.SerializerMethodField()
    groundings = serializers.SerializerMethodField()

    class Meta:
        model = Question
        fields = (
            *("qa_id", "photo", "type", "state", "question", "answer", "box"),
            *("wrong_answers", "wrong_boxes", "groundings"),
            *("author", "good_votes", "bad_votes", "reviewed"),
        )

    @extend_schema_field(NamedBoxSerializer(allow_null=True))
    def get_box(self, question: Question) -> dict[str, Any] | None:
        return next(iter(_boxes(question, Grounding.Role.ANSWER)), None)

    @extend_schema_field(NamedBoxSerializer(many=True))
    def get_wrong_boxes(self, question: Question) -> list[dict[str, Any]]:
        return _boxes(question, Grounding.Role.WRONG)

    @extend_schema_field(NamedBoxSerializer(many=True))
    def get_groundings(self, question: Question) -> list[dict[str, Any]]:
        return _boxes(question, Grounding.Role.MENTION)


def _boxes(question: Question, role: str) -> list[dict[str, Any]]:
    return [link.as_json() for link in question.groundings.all() if link.role == role]


class GivenAnswerSerializer(serializers.ModelSerializer):
    class Meta:
        model = Assignment
        fields = ("id", "stage", "worker", "answer", "standing", "submitted_at", "seconds")


@extend_schema(tags=["photos"])
class Photos(ProjectView):
    @documented(
        PhotoSerializer(many=True),
        parameters=query_parameters(PhotoFilters),
        operation_id="list_photos",
    )
    def get(self, request: Request, project: str) -> Response:
        """Search the photos, newest first."""
        found = find_photos(self.project, **PhotoFilters(request.GET).chosen())
        return self.paged(found.prefetch_related("content"), PhotoSerializer)


@extend_schema(tags=["photos"])
class OnePhoto(ProjectView):
    @documented(PhotoSerializer)
    def get(self, request: Request, project: str, image_id: int) -> Response:
        """One photo."""
        return self.show(get_object_or_404(self.project.photos, image_id=image_id), PhotoSerializer)


@extend_schema(tags=["questions"])
class Questions(ProjectView):
    @documented(
        QuestionSerializer(many=True),
        parameters=query_parameters(QuestionFilters),
        operation_id="list_questions",
    )
    def get(self, request: Request, project: str) -> Response:
        """Search the questions, newest first. `worker` is the id of their writer."""
        found = find_questions(self.project, **QuestionFilters(request.GET).chosen())
        return self.paged(with_boxes(found), QuestionSerializer)


@extend_schema(tags=["questions"])
class OneQuestion(ProjectView):
    @documented(QuestionSerializer)
    def get(self, request: Request, project: str, qa_id: int) -> Response:
        """One question, with its choices and groundings."""
        found = get_object_or_404(with_boxes(self.project.questions.all()), qa_id=qa_id)
        return self.show(found, QuestionSerializer)


@extend_schema(tags=["questions"])
class QuestionAnswers(ProjectView):
    @documented(GivenAnswerSerializer(many=True))
    def get(self, request: Request, project: str, qa_id: int) -> Response:
        """Every answer that annotators gave on a question, whatever its standing."""
        question = get_object_or_404(self.project.questions, qa_id=qa_id)
        answers = Assignment.objects.filter(task__question=question, submitted_at__isnull=False)
        return self.paged(answers.order_by("pk"), GivenAnswerSerializer)
