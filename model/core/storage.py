"""The files of a run's folder. Each appears whole or not at all."""

import os
import uuid
from pathlib import Path
from typing import Any

import torch

from model.core.errors import ModelError

FORMAT = 1
CHECKPOINT = "checkpoint.pt"
MODEL = "model.pt"


def save(path: Path, contents: dict[str, Any]) -> None:
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for left_by_a_kill in path.parent.glob("*.pt.*.draft"):
            left_by_a_kill.unlink(missing_ok=True)
        with draft.open("wb") as file:
            torch.save({"format": FORMAT, **contents}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except (OSError, RuntimeError) as error:  # PyTorch reports a full disk as a RuntimeError
        draft.unlink(missing_ok=True)
        raise ModelError(f"{path} could not be written ({error}). Is the disk full?") from error


def load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ModelError(f"There is no trained model at {path}. Let its run finish first.")
    try:
        contents = torch.load(path, map_location="cpu", weights_only=True)
        found = contents["format"]
    except Exception as error:  # pickle, zip and key errors share no base
        raise ModelError(f"{path} is damaged or is not a Sevenw model. Train again.") from error
    if found != FORMAT:
        raise ModelError(
            f"{path} is in format {found}, and this Sevenw reads format {FORMAT}. Use the version "
            "that wrote it, or train again."
        )
    return contents
