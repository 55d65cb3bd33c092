from typing import Any

from annotator.instructions import DEFAULTS, EDITABLE
from annotator.models import Project
from annotator.projects import update_project
from annotator.queue.lock import locked
from annotator.stages import stage_named

MAX_TEXT_LENGTH = 5000


def edit_instructions(project: Project, stage: str, **parts: Any) -> None:
    """Set a stage's `text`, `good` and `bad`. A part that is left out goes back to the default."""
    default = DEFAULTS[stage_named(stage).name]
    edits = {
        part: parts[part]
        for part in EDITABLE
        if part in parts and parts[part] != getattr(default, part)
    }
    with locked():
        project.refresh_from_db()
        others = {name: kept for name, kept in project.instructions.items() if name != stage}
        update_project(project, instructions=others | ({stage: edits} if edits else {}))
