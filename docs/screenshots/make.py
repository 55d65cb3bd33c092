"""Take the README's screenshots from the demo: python -m docs.screenshots.make"""

import io
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Browser, Page

from benchmarks.demo_in_chromium import chromium, running_demo

FOLDER = Path(__file__).parent
WIDE = {"viewport": {"width": 1200, "height": 720}, "device_scale_factor": 1.5}
PHONE = {"viewport": {"width": 380, "height": 720}, "is_mobile": True, "has_touch": True}
READY = '.task[data-state="ready"]:not(.arriving)'
COFFEE = 'img[style*="width: 600px; height: 400px"]'


def open_task(browser: Browser, link: str, stage: str, wanted: str, **device: Any) -> Page:
    """Skip tasks until one holds an element that the selector `wanted` matches."""
    page = browser.new_page(**WIDE | device)
    page.goto(f"{link}&stage={stage}")
    if stage.startswith("study"):
        page.get_by_role("button", name="Start").click()
    task = page.locator(READY)
    task.wait_for()
    while not task.locator(".task-photo, .task-form").locator(wanted).count():
        page.get_by_role("button", name="Skip").click()
        task.wait_for()
    return page


def drag(page: Page, start: tuple[int, int], end: tuple[int, int]) -> None:
    """Between two points of the photo."""
    photo = page.locator(".photo-canvas img")
    frame = photo.bounding_box()
    assert frame is not None
    scale = frame["width"] / photo.evaluate("(img) => img.offsetWidth")
    for (x, y), button in [(start, page.mouse.down), (end, page.mouse.up)]:
        page.mouse.move(frame["x"] + x * scale, frame["y"] + y * scale)
        button()


def save(name: str, *pages: Page) -> None:
    """Several pages go side by side."""
    shots = [Image.open(io.BytesIO(page.screenshot())) for page in pages]
    gap = 30
    sheet = Image.new("RGBA", (sum(shot.width + gap for shot in shots) - gap, shots[0].height))
    for place, (shot, page) in enumerate(zip(shots, pages, strict=True)):
        sheet.paste(shot, (place * (shot.width + gap), 0))
        page.close()
    sheet.save(FOLDER / f"{name}.webp", quality=75, method=6)


def main() -> None:
    with running_demo() as demo, chromium() as browser:
        first, second, third, fourth, *_, last = (each["link"] for each in demo["annotators"])

        page = browser.new_page(**WIDE)
        page.goto(demo["annotate"])
        page.get_by_role("heading", name="Hello").wait_for()
        save("home", page)

        dark = {**PHONE, "color_scheme": "dark"}
        pointing = open_task(browser, last, "study-image", ".tag", **dark)
        blind = open_task(browser, fourth, "distract", ":text('camera')", **PHONE)
        blind.keyboard.type("A stone wall\nA picnic table\n")
        save(
            "phone", open_task(browser, third, "vote", ":text('At dusk')", **dark), blind, pointing
        )

        page = open_task(browser, first, "write", COFFEE)
        page.keyboard.type("Why is the table shiny?\nIt is varnished.\n")
        drag(page, (194, 228), (260, 308))
        page.keyboard.type("part is for holding?\nhandle")
        save("write", page)

        page = open_task(browser, second, "ground", ":text('tripod')", color_scheme="dark")
        drag(page, (256, 138), (326, 186))
        drag(page, (228, 188), (418, 512))
        save("ground", page)

        page = browser.new_page(**WIDE)
        page.goto(demo["dashboard"])
        page.get_by_label("Username").fill(demo["username"])
        page.get_by_label("Password").fill(demo["password"])
        page.keyboard.press("Enter")
        page.wait_for_url(demo["dashboard"], wait_until="networkidle")
        save("dashboard", page)


if __name__ == "__main__":
    main()
