from tests.annotator.photos.pictures import save, scene
from tests.processes import manage


def test_text_that_the_terminal_cannot_show_is_escaped(tmp_path):
    save(scene(0), tmp_path / "photos" / "a.jpg")
    (sheet := tmp_path / "sheet.csv").write_text(
        "image,question,answer\na.jpg,What is it?,猫\n", "utf-8"
    )
    preview = ("import_dataset", "pets", sheet, "--images", tmp_path / "photos", "--preview")
    assert r"What is it? | \u732b" in manage(tmp_path / "home", *preview, PYTHONIOENCODING="ascii")
