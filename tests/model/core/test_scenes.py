"""From pixels to answers with the real ResNet-18, on drawn scenes of four coloured shapes."""

import random
from functools import partial

import pytest
import torch
from PIL import Image, ImageDraw

from model.core.data import Box, Dataset, Question
from model.core.errors import ModelError
from model.core.results import accuracy
from model.core.settings import Settings
from model.core.training import train
from tests.model.core.samples import ANSWERS

THINGS = [(c, s) for c in ("red", "green", "blue", "yellow") for s in ("circle", "triangle")]


def scene(number):
    draw = random.Random(number)
    boxes = [
        Box(x + draw.randrange(25), y + draw.randrange(15), *(draw.randrange(55, 80) for _ in "wh"))
        for x in (5, 120)
        for y in (5, 100)
    ]
    return draw.sample(THINGS, 4), tuple(boxes)


def picture(number):
    image = Image.new("RGB", (240, 200), (random.Random(number).randrange(170, 250),) * 3)
    pen = ImageDraw.Draw(image)
    for (colour, shape), (x, y, width, height) in zip(*scene(number), strict=True):
        left, top, right, bottom = x + 4, y + 4, x + width - 4, y + height - 4
        if shape == "circle":
            pen.ellipse((left, top, right, bottom), fill=colour)
        else:
            pen.polygon([(left, bottom), (right, bottom), (x + width / 2, top)], fill=colour)
    return image


def questions(numbers):
    """Two of each scene's four shapes are asked about, so guessing need not score exactly 25%."""
    found = []
    for number in numbers:
        things, boxes = scene(number)
        for place in random.Random(-number).sample(range(4), 2):
            text = "Which one is the {} {}?".format(*things[place])
            found.append(Question(4 * number + place, str(number), text, boxes, place, "which"))
    return found


DATA = Dataset(
    questions(range(40)),
    questions(range(40, 48)),
    questions(range(48, 64)),
    {str(number): partial(picture, number) for number in range(64)},
)


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(scope="module")
def trained(features, tmp_path_factory):
    torch.set_num_threads(1)
    settings = Settings.create(task="pointing", backbone="resnet18")
    return train(settings, DATA, tmp_path_factory.mktemp("run"), features)


def test_pointing_is_learned_with_the_default_settings(trained):
    assert accuracy(trained.predict(DATA.test, DATA.photos))["overall"] > 0.9


def test_without_the_question_it_stays_near_chance(features, tmp_path):
    settings = Settings.create(task="pointing", backbone="resnet18", inputs="image")
    blind = train(settings, DATA, tmp_path, features)
    assert accuracy(blind.predict(DATA.test, DATA.photos))["overall"] < 0.45


def test_a_new_question_on_a_new_photo_is_answered_and_not_cached(trained, features):
    before = sorted(features.rglob("*"))
    things, boxes = scene(1000)
    answer = trained.ask(picture(1000), "Which one is the {} {}?".format(*things[2]), boxes)
    assert answer.ranking[0][0] == boxes[2]
    assert answer.attention.words == ("which", "one", "is", "the", *things[2], "?")
    assert answer.attention.maps.sum((1, 2)) == pytest.approx(1, abs=1e-4)
    assert sorted(features.rglob("*")) == before


@pytest.mark.parametrize(
    ("text", "choices", "message"),
    [(" ?", scene(0)[1], "Type a question"), ("Which?", (), "Draw"), ("Which?", ("a",), "boxes")],
)
def test_a_question_that_cannot_be_asked_is_explained(trained, text, choices, message):
    with pytest.raises(ModelError, match=message):
        trained.ask(picture(0), text, choices)


def test_without_choices_a_telling_model_offers_its_commonest_answers(samples, tmp_path):
    settings = samples.settings(inputs="question")
    answer = train(settings, samples.dataset(), tmp_path, samples.features).ask(picture(0), "What?")
    texts, scores = zip(*answer.ranking, strict=True)
    assert sorted(texts) == sorted(ANSWERS)
    assert list(scores) == sorted(scores, reverse=True)
    assert answer.attention is None
