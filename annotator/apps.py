from django.apps import AppConfig


class AnnotatorConfig(AppConfig):
    name = "annotator"

    def ready(self) -> None:
        from annotator.quality.suspension import judge_gold_answer
        from annotator.queue.answers import gold_answered

        gold_answered.connect(judge_gold_answer)
