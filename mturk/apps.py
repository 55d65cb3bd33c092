from django.apps import AppConfig


class CrowdsConfig(AppConfig):
    name = "mturk"
    verbose_name = "Paid crowds"

    def ready(self) -> None:
        from annotator.erasure import erasing
        from mturk.erasure import forget

        erasing.connect(forget)
