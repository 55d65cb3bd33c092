"""Importing files of annotations, each told by its content. All of them go in, or none."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotator.errors import Refusal
from annotator.formats.json_files import JsonFile
from annotator.formats.photo_pool import PhotoPool, contents_of
from annotator.formats.report import Report
from annotator.formats.sources import blaming, on_disk, unpacked
from annotator.formats.visual7w.read import Dataset
from annotator.formats.visual7w.store import arrivals_of, store_dataset
from annotator.models import Project
from annotator.photos.register import register
from annotator.progress import Progress, unwatched
from annotator.queue.lock import locked


def import_dataset(
    project: Project,
    *,
    paths: Sequence[str | Path],
    images: Sequence[str | Path] = (),
    progress: Progress = unwatched,
) -> dict[str, Any]:
    report = Report()
    with unpacked(on_disk(paths), report) as files, unpacked(on_disk(images), report) as photos:
        documents = []
        for file in files:
            with blaming(file.name):
                documents.append(JsonFile(file))
        if not documents:
            raise Refusal("No file")
        dataset = Dataset(documents, report, progress)
        pool = PhotoPool(project, photos)
        names = [image.filename for image in dataset.images.values()]
        contents = contents_of(((name, pool.file(name)) for name in names), report, progress)
    with locked():
        arrivals = arrivals_of(project, dataset, contents)
        stored = register(project, arrivals, report, writing=False, exact_ids=True)
        store_dataset(project, dataset, stored, report, progress)
    return report.as_json()
