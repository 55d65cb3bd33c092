"""Uploading files, and importing them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator import jobs, uploads
from annotator.api.staff.base import JobSerializer, ProjectView, documented
from annotator.errors import Refusal
from annotator.formats.report import some

MAX_UPLOAD_GIGABYTES = 20


class UploadRequest(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    names = serializers.ListField(
        child=serializers.CharField(max_length=500),
        required=False,
        help_text="Each file's name with its folders, if those matter.",
    )


class UploadReply(serializers.Serializer):
    upload = serializers.UUIDField()


class ImportRequest(serializers.Serializer):
    photos = serializers.ListField(
        child=serializers.UUIDField(), default=list, help_text="Uploads of photos and zips."
    )
    metadata = serializers.UUIDField(
        default=None, allow_null=True, help_text="A sheet of split, group, licence and credit."
    )
    annotations = serializers.ListField(
        child=serializers.UUIDField(),
        default=list,
        help_text="Uploads of a question sheet, or of Visual7W, VQA or COCO JSON.",
    )


@extend_schema(tags=["files"])
class Uploads(ProjectView):
    parser_classes = (MultiPartParser,)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # Before a session's CSRF check, which reads the body.
        length = request.META.get("CONTENT_LENGTH", "")
        if length.isdecimal() and int(length) > MAX_UPLOAD_GIGABYTES * 2**30:
            raise Refusal(f"One upload takes up to {MAX_UPLOAD_GIGABYTES} GB. Send it in parts.")
        super().initial(request, *args, **kwargs)

    @documented(UploadReply, status=201, body=UploadRequest)
    def post(self, request: Request, project: str) -> Response:
        """Store up to 500 files for an import. They are kept for two days."""
        sent = self.read(UploadRequest)
        names = sent.get("names") or [file.name for file in sent["files"]]
        if len(names) != len(sent["files"]):
            raise Refusal.at("names", "Give one name for each file, or none.")
        upload = uploads.store(self.project, list(zip(names, sent["files"], strict=True)))
        return Response({"upload": upload}, 201)


@extend_schema(tags=["files"])
class Imports(ProjectView):
    @documented(JobSerializer, status=202, body=ImportRequest)
    def post(self, request: Request, project: str) -> Response:
        """Import uploads: photos alone, or annotations with any photos that they name."""
        asked = ImportRequest(self.read(ImportRequest)).data
        files = uploads.sources(self.project, asked["annotations"] or asked["photos"])
        if not files:
            raise Refusal("Give the ids of some uploads in “photos” or “annotations”.")
        title = f"Import {some([file.name for file in files], 1)}"
        job = jobs.start(self.project, uploads.import_uploads, title=title, user=self.user, **asked)
        return self.show(job, JobSerializer, 202)
