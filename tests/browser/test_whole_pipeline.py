"""Real photos through all five stages in Chromium, out as a dataset, and into a trained model."""

import json
from types import SimpleNamespace

from playwright.sync_api import expect

from annotator.models import Assignment, Project
from sevenw.demo.samples import PHOTOS
from tests.browser.workplace import drag, draw, link, press, shown, submit, wait_for_home
from tests.factories import box
from tests.trained import SMALL, command

CUP, SPOON = box("cup", 172, 16, 240, 292), box("spoon", 325, 66, 100, 260)
SAUCER, HANDLE = box("saucer", 76, 68, 404, 322), box("handle", 194, 228, 66, 80)
HELMET, FLAG = box("helmet", 278, 343, 234, 169), box("flag", 0, 0, 96, 510)
SHUTTLE, BADGE = box("shuttle", 354, 0, 118, 290), box("badge", 132, 348, 78, 76)
CAMERA, DOME = box("camera", 256, 138, 70, 48), box("dome", 432, 194, 80, 34)
TOWER, MAN = box("tower", 408, 116, 28, 74), box("man", 0, 62, 290, 450)

# Model-written. Each question has its choices, the truth first, and the box of one word in it.
SCRIPT = {
    ("astronaut.png", "train"): {
        "What is left of the shuttle?": (["A flag.", "A door.", "A map.", "A lamp."], SHUTTLE),
        "Where is the badge?": (["On her suit.", "On a cap.", "On a bag.", "On a wall."], BADGE),
        "Which object is below the shuttle?": ([HELMET, FLAG, SHUTTLE, BADGE], SHUTTLE),
        "Which object is opposite the shuttle?": ([FLAG, HELMET, SHUTTLE, BADGE], SHUTTLE),
    },
    ("camera.png", "val"): {
        "What is the camera on?": (["A tripod.", "A table.", "A wall.", "A car."], CAMERA),
        "Which object is the man using?": ([CAMERA, TOWER, MAN, DOME], MAN),
    },
    ("coffee.png", "test"): {
        "What is in the cup?": (["Coffee.", "Milk.", "Water.", "Soup."], CUP),
        "Which object lies beside the cup?": ([SPOON, CUP, SAUCER, HANDLE], CUP),
    },
}
QUESTIONS = {text: entry for asked in SCRIPT.values() for text, entry in asked.items()}
GUESS = "Who bought this?"


def write(page, assignment):
    name = Assignment.objects.get(pk=assignment).task.photo.name
    asked = next(asked for (file, _), asked in SCRIPT.items() if name.endswith(file))
    for question, ((truth, *_), _) in asked.items():
        page.keyboard.insert_text(question)
        press(page, "Enter")
        if isinstance(truth, str):
            page.keyboard.insert_text(truth)
        else:
            draw(page, truth)
        press(page, "Enter")
    if name.endswith("coffee.png"):
        page.keyboard.type(f"{GUESS}\nA tourist.")
    press(page, "Control+Enter")


def question_on(page):
    return page.locator(".question").text_content()


def vote(page, _):
    press(page, "2" if question_on(page) == GUESS else "1")


def distract(page, _):
    (_, *wrong), _ = QUESTIONS[question_on(page)]
    for answer in wrong:
        # Typed in another style than the truth, which the export must not give away.
        page.keyboard.insert_text(answer.lower().rstrip("."))
        press(page, "Enter")


def distract_boxes(page, _):
    (_, *wrong), _ = QUESTIONS[question_on(page)]
    for drawn in wrong:
        draw(page, drawn)
        press(page, "Enter")


def ground(page, _):
    _, named = QUESTIONS[question_on(page)]
    page.locator(".question").get_by_role("button", name=named["name"], exact=True).click()
    x, y = named["x"], named["y"]
    drag(page, (x, y), (x + named["width"], y + named["height"]))
    submit(page)


def work_through(page, server, worker, stage, act, count):
    page.goto(link(server, worker, stage))
    assignment = None
    for _ in range(count):
        assignment = shown(page, after=assignment)
        act(page, assignment)
    wait_for_home(page)
    expect(page.get_by_text(f"Thank you: {count} tasks done.")).to_be_visible()


def untrained_backbone(path):
    """The real network with random weights, so that features are extracted with no download."""
    import timm
    import torch

    torch.manual_seed(0)
    torch.save(timm.create_model("resnet18").state_dict(), path)
    return path


def exported_choices(folder):
    telling, pointing = (
        json.loads((folder / f"dataset_v7w_{task}.json").read_text())
        for task in ("telling", "pointing")
    )
    boxes = {each.pop("box_id"): each for each in pointing["boxes"]}
    return {
        pair["question"]: [
            boxes.get(choice, choice) for choice in (pair["answer"], *pair["multiple_choices"])
        ]
        for image in telling["images"] + pointing["images"]
        for pair in image["qa_pairs"]
    }


def test_photos_become_a_dataset_and_a_model(new_page, live_server, transactional_db, tmp_path):
    sheet = tmp_path / "splits.csv"
    sheet.write_text("file,split\n" + "".join(f"{file},{split}\n" for file, split in SCRIPT))
    files = [photo.path for photo in PHOTOS if photo.name in dict(SCRIPT.keys())]
    command("import_images", "scenes", *files, "--metadata", sheet)
    project = Project.objects.get()
    added = command("add_annotator", "scenes", *(f"Simulated {n}" for n in range(5)), "--simulated")
    writer, *voters, blind = [
        (new_page(), live_server, SimpleNamespace(project=project, token=each["token"]))
        for each in added
    ]

    work_through(*writer, "write", write, 3)
    for voter in voters:
        work_through(*voter, "vote", vote, 9)
    work_through(*blind, "distract", distract, 4)
    work_through(*voters[0], "distract-boxes", distract_boxes, 4)
    work_through(*voters[1], "ground", ground, 8)

    export = tmp_path / "export"
    command("export_dataset", "scenes", export)
    assert exported_choices(export) == {text: choices for text, (choices, _) in QUESTIONS.items()}
    groundings = json.loads((export / "v7w_telling_answers.json").read_text())["boxes"]
    assert sorted(each["name"] for each in groundings) == ["badge", "camera", "cup", "shuttle"]

    command("import_dataset", "copy", *sorted(export.glob("*.json")), "--images", export / "images")
    settings = SMALL | {"weights": untrained_backbone(tmp_path / "resnet18.pth"), "epochs": 1}
    flags = [f"--set={name}={value}" for name, value in settings.items()]
    for task, kind in [("telling", "what"), ("pointing", "which")]:
        trained = command("train_model", "copy", "--task", task, *flags)
        assert list(trained["accuracy"]) == ["overall", kind]
        assert command("evaluate_model", trained["run"])["accuracy"] == trained["accuracy"]
