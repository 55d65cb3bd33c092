import random
from collections import Counter, defaultdict

from PIL import Image, ImageEnhance

from annotator.photos.importing import import_images
from annotator.photos.lookalikes import MAX_DIFFERING_BITS, fingerprint, near_pairs
from annotator.projects import create_project
from tests.annotator.photos.pictures import save, scene


def splits(project):
    return dict(project.photos.values_list("name", "split"))


def test_splits_follow_the_shares_and_hold_as_the_project_grows(project, tmp_path):
    files = [save(scene(n, (48, 36)), tmp_path / f"{n}.png") for n in range(150)]
    import_images(project, paths=files[:50])
    early = splits(project)
    import_images(project, paths=files)
    import_images(other := create_project("other"), paths=files[::-1])
    assert early.items() <= splits(project).items() and splits(project) == splits(other)
    shares = Counter(splits(project).values())
    for split, expected in {"train": 75, "val": 30, "test": 45}.items():
        assert abs(shares[split] - expected) <= 15


def test_near_identical_shots_share_a_split_whenever_they_arrive(project, dataset_dir, tmp_path):
    for path in sorted((dataset_dir / "coco-ccby" / "images").iterdir())[:20]:
        photo = Image.open(path).convert("RGB")
        shots = {
            "first/a": photo,
            "first/brighter": ImageEnhance.Brightness(photo).enhance(1.1),
            "later/smaller": photo.reduce(2),
            "later/moved": photo.crop((4, 3, photo.width, photo.height)),
        }
        for name, shot in shots.items():
            save(shot, tmp_path / f"{name}-{path.stem}.jpg")
    for folder in ("first", "later"):
        import_images(project, paths=[tmp_path / folder])
    of_scene = defaultdict(set)
    for name, split in splits(project).items():
        of_scene[name.partition("-")[2]].add(split)
    assert [len(each) for each in of_scene.values()] == [1] * 20
    assert set.union(*of_scene.values()) == {"train", "val", "test"}


def test_given_splits_that_divide_lookalikes_are_kept_and_reported(project, tmp_path):
    for name, quality in (("a", 90), ("b", 60)):
        save(scene(1), tmp_path / f"{name}.jpg", quality=quality)
    (sheet := tmp_path / "sheet.csv").write_text("file,split\na.jpg,train\nb.jpg,test")
    result = import_images(project, paths=[tmp_path], metadata=sheet)
    assert splits(project) == {"a.jpg": "train", "b.jpg": "test"}
    assert "a.jpg (train) with b.jpg (test)" in result["notes"][0]


def test_plain_pictures_are_not_taken_for_each_other():
    assert fingerprint(Image.new("RGB", (64, 48), "red")) is None


def test_the_search_finds_what_comparing_every_pair_finds():
    draw, hashes = random.Random(0), []
    for _ in range(40):
        centre = draw.getrandbits(64)
        flips = (draw.sample(range(64), count) for count in range(14))
        hashes += [(centre ^ sum(1 << bit for bit in bits)) - 2**63 for bits in flips]
    assert set(map(tuple, near_pairs(hashes, hashes))) == {
        (one, other)
        for one in hashes
        for other in hashes
        if 0 < ((one ^ other) % 2**64).bit_count() <= MAX_DIFFERING_BITS
    }
