"""A tiny made-up dataset in the official Visual7W layout, and reading such files back."""

import json

from tests.annotator.photos.pictures import save, scene

TELLING, POINTING = "dataset_v7w_telling.json", "dataset_v7w_pointing.json"
GROUNDINGS = "v7w_telling_answers.json"
SPLITS = {10: "train", 2323054: "val", 7: "test"}


def pair(qa_id, question, answer, *wrong, **more):
    kind = question.split()[0].lower()
    asked = {"qa_id": qa_id, "type": kind, "question": question}
    return asked | {"answer": answer, "multiple_choices": list(wrong), **more}


def box(name, x, y=5, width=30, height=40, **ids):
    return {**ids, "name": name, "x": x, "y": y, "width": width, "height": height}


def documents():
    told = {
        10: [
            (871917, "What is on the table?", "A café au lait.", "=1+1", "two", "It's 3:30."),
            (5, "What is on the table?", "A cup.", "A hat.", "A pen.", "A cat."),
            (6, "What is on the table?", "A cup.", "A hat.", "A pen.", "A cat."),
        ],
        2323054: [(3, "How  many cups? ", "2", "Two.", "NO", "猫 🐈")],
        7: [
            (100 + n, f"Who is number {n}?", f"A zookeeper {n}.", "A cook.", "A nun.", "A vet.")
            for n in range(24)
        ],
    }
    pointed = {
        10: [(900, "Which cup is full?", 44, 41, 43, 42), (901, "Which is empty?", 41, 42, 43, 44)],
        7: [(902, "Which animal is striped?", 71001, 71002, 71003, 71004)],
    }

    def images(questions, *, with_image_id):
        return [
            {
                "image_id": image_id,
                "filename": f"v7w_{image_id}.jpg",
                "split": SPLITS[image_id],
                "qa_pairs": [
                    pair(*each, **({"image_id": image_id} if with_image_id else {}))
                    for each in pairs
                ],
            }
            for image_id, pairs in questions.items()
        ]

    boxes = [box("Cup", 40 * n, box_id=41 + n) for n in range(4)]
    animals = ("zebra", "yak", "emu", "gnu")
    boxes += [box(name, 40 * n + 0.5, box_id=71001 + n) for n, name in enumerate(animals)]
    mentions = [
        box("table", 0, 60, 150, 50, qa_id=5),
        box("cup", 2, qa_id=5),  # the same object as box 41, drawn again
        box("table", 0, 60, 150, 50, qa_id=6),
        box("zookeeper", 97, 61, qa_id=100),
    ]
    return {
        TELLING: {"images": images(told, with_image_id=True)},
        POINTING: {"images": images(pointed, with_image_id=False), "boxes": boxes},
        GROUNDINGS: {"boxes": mentions},
    }


def write(folder, files, *, photos=True):
    folder.mkdir(exist_ok=True)
    for name, document in files.items():
        (folder / name).write_text(json.dumps(document))
    for image_id in SPLITS if photos else ():
        save(scene(image_id), folder / "images" / f"v7w_{image_id}.jpg")
    return folder


def read(folder, name):
    return json.loads((folder / name).read_bytes())


def content(folder, names=(TELLING, POINTING, GROUNDINGS)):
    """Every question with its photo, and every box, whatever their order."""
    records = []
    for name in names:
        document = read(folder, name)
        for image in document.get("images", ()):
            records += [image | {"qa_pairs": each} for each in image["qa_pairs"]]
        records += document.get("boxes", ())
    return sorted(json.dumps(record, sort_keys=True) for record in records)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
