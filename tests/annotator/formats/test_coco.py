import pytest
from django.core.management import CommandError
from PIL import Image
from pycocotools.coco import COCO

from annotator.models import Project
from tests.annotator.formats import samples
from tests.annotator.photos.pictures import save, scene
from tests.trained import command


@pytest.mark.database
def test_real_instances_give_photos_licences_and_boxes_to_reuse(project, dataset_dir):
    folder = dataset_dir / "coco-tiny"
    arguments = (folder / "instances_train2017_small.json", "--images", folder / "images")
    result, coco = command("import_dataset", "pets", *arguments), COCO(arguments[0])
    assert set(project.boxes.filter(offered=True).values_list(*BOX)) == {
        (each["image_id"], coco.cats[each["category_id"]]["name"], *each["bbox"])
        for each in coco.anns.values()
        if not each["iscrowd"]
    }
    assert result["notes"] == ["Left out 1 box drawn round a crowd."]
    assert project.photos.filter(licence__startswith="CC BY-NC").count() == 14
    assert project.tasks.filter(stage="write").count() == 16
    again = command("import_dataset", "pets", *arguments)
    assert (again["photos_added"], again["boxes_added"]) == (0, 0)


BOX = ("photo__image_id", "name", "x", "y", "width", "height")


def instances(folder, **annotation):
    save(scene(1), folder / "a.jpg")
    document = {
        "images": [
            {"id": 9, "file_name": "a.jpg", "width": 320, "height": 240},
            {"id": 10, "file_name": "absent.jpg"},
        ],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"image_id": 9, "category_id": 1, "bbox": [20, 40, 400, 60]} | annotation],
    }
    return samples.write(folder, {"instances.json": document}, photos=False)


def test_boxes_are_fitted_to_a_resized_photo(project, tmp_path):
    result = command("import_dataset", "pets", instances(tmp_path))
    assert list(project.boxes.values_list(*BOX)) == [(9, "cat", 10, 20, 150, 30)]
    assert "absent.jpg" in result["notes"][0]


@pytest.mark.parametrize(
    ("change", "message"), [({"bbox": [1, 2]}, "bbox must be"), ({"category_id": 2}, "category 2")]
)
def test_a_bad_annotation_is_named(db, tmp_path, change, message):
    with pytest.raises(CommandError, match=rf"annotations\[0\]: .*{message}"):
        command("import_dataset", "new", instances(tmp_path, **change))
    assert not Project.objects.exists()


def test_pycocotools_opens_the_groundings(imported, export):
    imported.photos.update(licence="CC0")
    coco = COCO((out := export("--format", "coco")) / "instances.json")
    for image in coco.imgs.values():
        assert Image.open(out / "images" / image["file_name"]).size == (160, 120)
        assert (image["width"], image["split"]) == (160, samples.SPLITS[image["id"]])
    assert coco.dataset["licenses"] == [{"id": coco.imgs[10]["license"], "name": "CC0"}]
    cups = coco.loadAnns(coco.getAnnIds(imgIds=10, catIds=coco.getCatIds(catNms=["cup"])))
    assert [cup["bbox"] for cup in cups] == [[40 * n, 5, 30, 40] for n in range(4)]
    links = {(link["qa_id"], link["role"]) for link in cups[0]["groundings"]}
    assert links == {(5, "mention"), (900, "wrong"), (901, "answer")}
    # A detector's results can be scored against it, and Sevenw reads it back.
    assert coco.loadRes([cups[0] | {"score": 1.0}]).getAnnIds(imgIds=10)
    assert command("import_dataset", "copy", out)["boxes_added"] == len(coco.anns) == 10
