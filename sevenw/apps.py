from django.apps import AppConfig


class SevenwConfig(AppConfig):
    name = "sevenw"

    def ready(self) -> None:
        import sevenw.celery  # noqa: F401
