from typing import Any

from django.db import models


class SqliteIndex(models.Index):
    """An index over texts, which PostgreSQL does without: it refuses an entry above 2.7 kB."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **options: Any) -> Any:
        if schema_editor.connection.vendor != "sqlite":
            return "SELECT 1"
        return super().create_sql(model, schema_editor, using, **options)
