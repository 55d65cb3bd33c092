"""Who has been shown what. Rows are only ever added."""

from django.db import models

from annotator.models.photos import PhotoContent
from annotator.models.workers import Person


class PhotoSighting(models.Model):
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    content = models.ForeignKey(PhotoContent, models.PROTECT, related_name="sightings")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["person", "content"], name="one_photo_sighting")
        ]


class QuestionSighting(models.Model):
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    question_key = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["person", "question_key"], name="one_question_sighting")
        ]
