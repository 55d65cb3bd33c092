from django.db import models

from model.models.runs import Run


class Reply(models.Model):
    """What a model behind an endpoint said to one question, with its choices in one order."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="replies", db_index=False)
    qa_id = models.BigIntegerField()
    rotation = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True)
    choice = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="0 is the truth. Empty if the reply could not be read."
    )

    class Meta:
        verbose_name_plural = "replies"
        constraints = [
            models.UniqueConstraint(fields=["run", "qa_id", "rotation"], name="one_reply")
        ]
