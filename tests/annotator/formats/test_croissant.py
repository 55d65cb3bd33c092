import mlcroissant
import pytest


@pytest.mark.parametrize("withheld", [[], ["--withhold-test-answers"]])
@pytest.mark.parametrize(
    ("format", "sizes"),
    [
        ("visual7w", {"telling": 28, "pointing": 3}),
        ("huggingface", {"train-00000": 5, "validation-00000": 1, "test-00000": 25}),
        ("coco", {}),
    ],
)
def test_mlcroissant_validates_it_and_reads_the_records(imported, export, format, sizes, withheld):
    out = export("--format", format, "--name", "v1.0.0", "--licence", "CC-BY-4.0", *withheld)
    dataset = mlcroissant.Dataset(out / "croissant.json")
    assert not dataset.metadata.issues.errors and dataset.metadata.version == "1.0.0"
    read = {each.id: len(list(dataset.records(each.id))) for each in dataset.metadata.record_sets}
    assert sizes.items() <= read.items() and min(read.values()) > 0
