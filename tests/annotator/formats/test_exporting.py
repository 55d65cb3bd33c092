import hashlib
import io
import re

import pyarrow.parquet as pq
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from PIL import ExifTags, Image

from annotator.models import Snapshot
from annotator.review import decisions
from tests.annotator.formats import samples
from tests.annotator.formats.samples import GROUNDINGS, POINTING, TELLING, files_in, read
from tests.annotator.photos.pictures import save, scene
from tests.factories import add_accepted, add_photo
from tests.trained import command

every_format = pytest.mark.parametrize("format", ["visual7w", "huggingface", "coco"])


@pytest.mark.database
@every_format
def test_a_snapshot_is_written_again_byte_for_byte(imported, owner, export, format):
    first = files_in(export("--format", format, "--name", "1.0"))
    decisions.reject(imported.questions.get(qa_id=5), owner)
    decisions.remove_photo(imported.photos.get(split="val"), owner)
    add_accepted(add_photo(imported))
    imported.title, imported.votes = "Renamed", 5
    imported.save()
    assert files_in(export("--format", format, "--snapshot", "1.0")) == first
    assert files_in(export("--format", format)) != first

    listed = dict(line.split()[::-1] for line in first.pop("SHA256SUMS").decode().splitlines())
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in first.items()}


def test_a_name_stands_for_one_dataset(imported, export):
    assert files_in(export()) == files_in(export()) and imported.snapshots.count() == 1
    export("--name", "1.0")
    add_accepted(add_photo(imported))
    with pytest.raises(
        CommandError, match="the dataset, its card or its licence has changed since"
    ):
        export("--name", "1.0")
    with pytest.raises(CommandError, match=r"no snapshot “2.0”.*1\.0"):
        export("--snapshot", "2.0")


def test_a_failed_export_leaves_the_earlier_one_whole(imported, export):
    before = files_in(out := export("--name", "1.0"))
    default_storage.delete(imported.snapshots.get().records)
    with pytest.raises(CommandError, match="missing or damaged"):
        command("export_dataset", "pets", out, "--snapshot", "1.0")
    assert files_in(out) == before


def test_an_export_replaces_an_earlier_one_and_nothing_else(imported, owner, export, given):
    out = export()
    (out / "notes.txt").write_text("mine")
    decisions.remove_photo(imported.photos.get(split="val"), owner)
    command("export_dataset", "pets", out, "--format", "coco")
    assert files_in(out) == files_in(export("--format", "coco")) | {"notes.txt": b"mine"}
    assert "images/v7w_2323054.jpg" not in files_in(out)

    before = files_in(given)
    with pytest.raises(CommandError, match="not from an earlier export"):
        command("export_dataset", "pets", given)
    assert files_in(given) == before


@every_format
def test_withheld_exports_are_alike_whichever_choices_are_true(db, tmp_path, export, format):
    """So nothing in them, neither an order nor an id nor a box, can tell the truth."""
    other = samples.documents()
    for name in (TELLING, POINTING):
        for pair in other[name]["images"][-1]["qa_pairs"]:
            truth, *wrong = *pair["multiple_choices"], pair["answer"]
            pair.update(answer=truth, multiple_choices=wrong)
    other[GROUNDINGS]["boxes"][-1].update(name="cook", x=50)
    for box, box_id in zip(other[POINTING]["boxes"][4:6], (71002, 71001), strict=True):
        box.update(box_id=box_id, name="other")
    other[POINTING]["images"][-1]["qa_pairs"][0].update(
        answer=71003, multiple_choices=[71004, 71001, 71002]
    )

    exports = []
    for slug, files in {"first": samples.documents(), "second": other}.items():
        command("import_dataset", slug, samples.write(tmp_path / slug, files))
        out = export("--format", format, "--name", "1", "--withhold-test-answers", project=slug)
        exports.append(
            {
                name: data.replace(f'"{slug}"'.encode(), b"")
                for name, data in files_in(out).items()
                if name not in ABOUT
            }
        )
        about = "".join((out / name).read_text() for name in ABOUT)
        assert "withheld" in about and not re.search("zookeeper|zebra|cook", about)
    assert exports[0] == exports[1]


# These hold totals and checksums of the whole snapshot.
ABOUT = ("README.md", "manifest.json", "croissant.json", "SHA256SUMS")


def test_withholding_keeps_the_test_questions_and_the_other_splits(imported, export):
    out = export("--withhold-test-answers")
    test, train, _ = read(out, TELLING)["images"]
    assert len(test["qa_pairs"]) == 24 and train["qa_pairs"][0]["answer"] == "A cup."
    places = [["zookeeper" in text for text in pair["choices"]] for pair in test["qa_pairs"]]
    assert {each.index(True) for each in places} == {0, 1, 2, 3}
    assert command("import_dataset", "copy", out)["questions_added"] == 6
    assert Snapshot.objects.get().exports.keys() == {"visual7w without test answers"}


@every_format
def test_photos_leave_upright_and_without_their_position(project, tmp_path, export, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (43.0, 28.0, 2.0)
    command("import_images", "pets", save(scene(1), tmp_path / "a.jpg", exif=exif))
    add_accepted(project.photos.get())
    out = export("--format", format)
    jpegs = [path.read_bytes() for path in out.glob("images/*")]
    jpegs += [pq.read_table(path)["image"][0]["bytes"].as_py() for path in out.glob("data/*")]
    (photo,) = (Image.open(io.BytesIO(jpeg)) for jpeg in jpegs)
    assert photo.size == (120, 160) and not photo.getexif()


def test_a_licensed_export_says_when_photos_have_no_licence(project, tmp_path):
    add_accepted(add_photo(project))

    def notes():
        return command("export_dataset", "pets", str(tmp_path), "--licence", "CC0-1.0")["notes"]

    assert "No licence is recorded for 1 photo." in notes()[0]
    project.photos.update(licence="CC0")
    assert notes() == []
