import pytest
from django.core.management import CommandError

from tests.annotator.formats.samples import read
from tests.trained import command

FILES = ("vqa_v2_questions.json", "vqa_v2_annotations.json")


def test_real_questions_enter_at_the_vote_without_the_yes_no_ones(project, dataset_dir):
    folder = dataset_dir / "coco-ccby"
    arguments = (*(folder / name for name in FILES), "--images", folder / "images")
    result = command("import_dataset", "pets", *arguments)
    assert (result["questions_added"], result["yes_no_left_out"]) == (9, 3)
    assert [each["name"][:14] for each in result["skipped"]] == ["question 71002", "question 43600"]

    asked = {each["question_id"]: each["question"] for each in read(folder, FILES[0])["questions"]}
    assert set(project.questions.values_list("photo__image_id", "text", "answer")) < {
        (each["image_id"], asked[each["question_id"]], each["multiple_choice_answer"])
        for each in read(folder, FILES[1])["annotations"]
    }
    assert project.tasks.filter(stage="vote").count() == 9
    assert command("import_dataset", "pets", *arguments)["questions_added"] == 0


def test_it_needs_both_files_and_the_photos(project, dataset_dir):
    questions, annotations = (dataset_dir / "coco-ccby" / name for name in FILES)
    with pytest.raises(CommandError, match="Give both"):
        command("import_dataset", "pets", questions)
    with pytest.raises(CommandError, match="11 questions whose photo is neither"):
        command("import_dataset", "pets", questions, annotations)
