"""Do annotations of the paper's size import in two minutes and export in one, in under 1 GB?

    python -m benchmarks.dataset_files [--scale 10] [--keep FOLDER]

It writes the four Visual7W files with made-up words and boxes and no photos, then runs
`import_dataset` and `export_dataset` on a scratch home, each as a process of its own. DATABASE_URL
may name an empty PostgreSQL database; the server's time and memory are then not counted.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.stack import ROOT

PHOTOS, TELLING, POINTING, BOXES, CATEGORIES = 47_300, 139_868, 188_071, 561_459, 36_579
CHOICE_BOXES_A_PHOTO = 8
TELLING_TYPES = {"what": 47, "where": 16, "how": 15, "who": 10, "why": 7, "when": 5}
# For each command: seconds at the paper's size, and megabytes.
TARGETS = {"import_dataset": (120, 1000), "export_dataset": (60, 1000)}

Record = dict[str, Any]


class MadeUp:
    """Words fall off by Zipf's law, and texts are as long as Table 1 says."""

    def __init__(self) -> None:
        self.random = random.Random(7)
        syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
        words = map("".join, itertools.product(syllables, repeat=3))
        vocabulary = list(itertools.islice(words, CATEGORIES))
        weights = [1 / (rank + 2) for rank in range(CATEGORIES)]
        self.stream = itertools.cycle(self.random.choices(vocabulary, weights, k=2_000_003))
        self.qa_ids, self.box_ids = itertools.count(1), itertools.count(1)

    def words(self, count: int) -> str:
        return " ".join(itertools.islice(self.stream, count))

    def answer(self) -> str:
        return f"{self.words(self.random.choice((1, 1, 1, 2, 2, 3, 4))).capitalize()}."

    def box(self) -> Record:
        x, y, width, height = self.random.randbytes(4)
        return {"name": self.words(1), "x": 2 * x, "y": y, "width": width + 9, "height": height + 9}

    def pair(self, kind: str, choices: list[Any]) -> Record:
        return {
            "qa_id": next(self.qa_ids),
            "type": kind,
            "question": f"{kind.capitalize()} {self.words(self.random.randint(3, 9))}?",
            "answer": choices[0],
            "multiple_choices": choices[1:],
        }

    def telling(self, count: int, image_id: int) -> list[Record]:
        kinds = self.random.choices(list(TELLING_TYPES), list(TELLING_TYPES.values()), k=count)
        pairs = [self.pair(kind, [self.answer() for _ in range(4)]) for kind in kinds]
        return [pair | {"image_id": image_id} for pair in pairs]

    def pointing(self, count: int) -> tuple[list[Record], list[Record]]:
        """The questions share their boxes, and the first two cite all of them."""
        boxes = [{"box_id": next(self.box_ids), **self.box()} for _ in range(CHOICE_BOXES_A_PHOTO)]
        ids = [box["box_id"] for box in boxes]
        choices = [ids[:4], ids[4:], *(self.random.sample(ids, 4) for _ in range(count - 2))]
        return [self.pair("which", each) for each in choices], boxes


def write_files(folder: Path, scale: float) -> dict[str, int]:
    """A photo at a time, since a child's peak memory starts from its parent's."""
    photos, telling, pointing, boxes = (
        round(size * scale) for size in (PHOTOS, TELLING, POINTING, BOXES)
    )
    made_up = MadeUp()
    folder.mkdir()
    with ExitStack() as stack:
        lists = [stack.enter_context(tempfile.TemporaryFile("w+", dir=folder)) for _ in range(4)]
        for place in range(photos):
            told_count, pointed_count, box_count = (
                total * (place + 1) // photos - total * place // photos
                for total in (telling, pointing, boxes)
            )
            split = made_up.random.choices(("train", "val", "test"), (5, 2, 3))[0]
            image = {"image_id": place + 1, "filename": f"v7w_{place + 1}.jpg", "split": split}
            told = made_up.telling(told_count, place + 1)
            pointed, choices = made_up.pointing(pointed_count)
            grounded = itertools.islice(itertools.cycle(told), box_count - len(choices))
            mentions = [{"qa_id": pair["qa_id"], **made_up.box()} for pair in grounded]
            parts = [image | {"qa_pairs": told}], [image | {"qa_pairs": pointed}], choices, mentions
            for file, records in zip(lists, parts, strict=True):
                file.write(", " * bool(place) + json.dumps(records)[1:-1])
        for name, keys in {
            "dataset_v7w_telling.json": {"images": lists[0]},
            "dataset_v7w_pointing.json": {"images": lists[1], "boxes": lists[2]},
            "v7w_pointing_answers.json": {"boxes": lists[2]},
            "v7w_telling_answers.json": {"boxes": lists[3]},
        }.items():
            with (folder / name).open("w") as file:
                for mark, (key, records) in zip("{,", keys.items(), strict=False):
                    file.write(f'{mark}"{key}": [')
                    records.seek(0)
                    while text := records.read(2**20):
                        file.write(text)
                    file.write("]")
                file.write("}")
    return {"photos": photos, "questions": telling + pointing, "boxes": boxes}


def measured(home: Path, *arguments: object) -> tuple[Record, float, float, float]:
    """What the command printed, its seconds by the clock and of CPU, and its peak megabytes."""
    command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments), "--json"]
    env, start = os.environ | {"SEVENW_HOME": str(home)}, time.monotonic()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed.")
    seconds, cpu_seconds = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    return json.loads(printed), seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6


def run(folder: Path, scale: float) -> None:
    home = folder / "home"
    sizes = write_files(folder / "files", scale)
    megabytes = sum(file.stat().st_size for file in (folder / "files").iterdir()) / 1e6
    print(", ".join(f"{count:,} {name}" for name, count in sizes.items()), f"in {megabytes:.0f} MB")
    measured(home, "create_project", "paper")
    results = {}
    for command, place in (("import_dataset", "files"), ("export_dataset", "export")):
        results[command], seconds, cpu_seconds, peak = measured(
            home, command, "paper", folder / place
        )
        target = " (at scale 1, under {} s and {:,} MB)".format(*TARGETS[command])
        print(
            f"{command}: {seconds:.1f} s, {cpu_seconds:.1f} s of CPU, {peak:,.0f} MB{target}",
            flush=True,
        )
    imported, exported = results["import_dataset"], results["export_dataset"]["counts"]
    assert {name: imported[f"{name}_added"] for name in sizes} == sizes, imported
    assert (exported["images"], exported["qa_pairs"]) == (sizes["photos"], sizes["questions"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1, help="times the paper's size")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder to work in")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True)
        run(options.keep, options.scale)
    else:
        with tempfile.TemporaryDirectory() as folder:
            run(Path(folder), options.scale)


if __name__ == "__main__":
    main()
