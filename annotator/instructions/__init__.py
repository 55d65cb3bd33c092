"""What annotators read about each stage: the defaults, and a project's own edits over them."""

import tomllib
from dataclasses import asdict, dataclass
from importlib.resources import files
from typing import Any

from django.templatetags.static import static

from annotator.models import Project
from annotator.stages import STAGES

EDITABLE = ("text", "good", "bad")


@dataclass(frozen=True)
class Instructions:
    title: str
    summary: str
    text: str
    good: list[str]
    bad: list[str]
    example: dict[str, Any]


DEFAULTS = {
    stage: Instructions(title=STAGES[stage].title, **entry)
    for stage, entry in tomllib.loads(
        files(__name__).joinpath("defaults.toml").read_text(encoding="utf-8")
    ).items()
}


def guide(project: Project, stage: str) -> dict[str, Any]:
    """A stage's instructions in this project, with its consent text and a sample task."""
    edits = project.instructions.get(stage, {})
    shown = asdict(DEFAULTS[stage]) | {part: edits[part] for part in EDITABLE if part in edits}
    if not STAGES[stage].blind:
        drawing = static("annotator/work/example.svg")
        shown["example"]["image"] = {"url": drawing, "width": 800, "height": 600}
    return shown | {"consent": project.consent_text}
