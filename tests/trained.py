"""A project that trains in a moment: its features are put in the cache, so no backbone runs."""

import io
import json

import numpy as np
import pytest
from django.conf import settings
from django.core.management import call_command

from model import given_files, runs
from model.core.data import Box, region_key
from model.core.settings import BACKBONES
from model.gpu import following
from tests.factories import add_accepted, add_photo, box

THINGS = ["cat", "dog", "bus", "kite"]
PLACES = [(0, 0), (320, 0), (0, 240), (320, 240)]
SMALL = {"backbone": "resnet18", "hidden_size": 16, "attention_size": 8, "min_batches": 2}


def command(*args):
    """What a command prints with --json."""
    return json.loads(printed(*args, "--json"))


def printed(*args):
    call_command(*map(str, args), stdout=(out := io.StringIO()))
    return out.getvalue()


def stand_in_files():
    weights, vectors = settings.SEVENW_HOME / "stand-in.pth", settings.SEVENW_HOME / "vectors.txt"
    weights.write_text("stands in for a backbone")
    vectors.write_text("".join(f"{word} {n} {n % 2} 1\n" for n, word in enumerate(THINGS)))
    return {"weights": str(weights), "word_vectors": str(vectors)}


def small_flags():
    return [f"--set={name}={value}" for name, value in (SMALL | stand_in_files()).items()]


def small_settings(**chosen):
    values = SMALL | stand_in_files() | {"epochs": 2} | chosen
    return runs.checked_settings(**runs.store_given_files(values))


def train(project, **chosen):
    run = runs.start(project, small_settings(**chosen), here=True)
    following.finish(run.job, here=True)
    return runs.get_run(run.pk)


def stock(project, train=8, val=4, test=4):
    """Each photo shows one of THINGS, and has a what, a who and a which question."""
    from model.core.features.backbones import weights_digest
    from model.core.features.cache import FeatureCache

    splits = ["train"] * train + ["val"] * val + ["test"] * test
    photos = [add_photo(project, split=split, writing=False) for split in splits]
    for number, photo in enumerate(photos):
        truth, *wrong = THINGS[number % 4 :] + THINGS[: number % 4]
        texts = [f"A {thing}." for thing in wrong]
        add_accepted(photo, {"question": "What is it?", "answer": f"A {truth}."}, texts)
        add_accepted(photo, {"question": "Who is there?", "answer": "A man."}, texts)
        boxes = [box(name, *PLACES[THINGS.index(name)], 320, 240) for name in (truth, *wrong)]
        add_accepted(photo, {"question": f"Which is the {truth}?", "box": boxes[0]}, boxes[1:])

    backbone, hashes = BACKBONES["resnet18"], [photo.content.sha256 for photo in photos]
    draw = np.random.default_rng(0)
    looks = draw.normal(size=(4, backbone.vector_size))
    maps = draw.random((len(photos), 196, backbone.map_channels))
    stand_in_files()
    name = f"resnet18-{weights_digest(settings.SEVENW_HOME / 'stand-in.pth')}"
    FeatureCache(given_files.features_folder(), f"{name}/photos").add(
        hashes, {"vector": looks[np.arange(len(photos)) % 4], "map": maps, "mean": maps.mean(1)}
    )
    FeatureCache(given_files.features_folder(), f"{name}/regions").add(
        [region_key(photo, Box(*place, 320, 240)) for photo in hashes for place in PLACES],
        {"vector": np.tile(looks, (len(photos), 1))},
    )
    return photos


@pytest.fixture
def stocked(transactional_db, project):
    """Outside a transaction, because a job's heartbeat writes from a thread."""
    import torch

    stock(project)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield project
    torch.set_num_threads(threads)
