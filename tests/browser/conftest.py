"""Fixtures for tests that drive the system's Chromium through pytest-playwright."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

# Generous, because a wait only lasts this long when the test is about to fail.
PATIENCE_MS = 20_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def playwright():
    """Playwright for this folder only: while it runs, its event loop owns the main thread."""
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as driver:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield driver


@pytest.fixture(scope="package")
def chromium_path():
    """The Chromium named by SEVENW_CHROMIUM, or else the first one on the PATH."""
    names = [os.environ.get("SEVENW_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("No Chromium on the PATH: install it, or set SEVENW_CHROMIUM.")
    return path


@pytest.fixture(scope="package")
def browser(playwright, pytestconfig, chromium_path):
    headless = not pytestconfig.getoption("--headed")
    if headless and "SEVENW_CHROMIUM" not in os.environ:
        # The build without windows or profiles takes half the processor time.
        chromium_path = shutil.which("chromium-headless-shell") or chromium_path
    chromium = playwright.chromium.launch(executable_path=chromium_path, headless=headless)
    yield chromium
    chromium.close()


@pytest.fixture
def new_page(browser):
    """Open a page in a profile of its own; takes the options of `Browser.new_context`.

    The test fails if any of its pages threw an error or broke the Content-Security-Policy.
    """
    contexts, problems = [], []

    def note_violation(message):
        if message.type == "error" and "Content Security Policy" in message.text:
            problems.append(message.text)

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda event: problems.append(event.error.stack))
        context.on("console", note_violation)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def context(page):
    return page.context


@pytest.fixture(scope="package")
def assert_accessible():
    """Fail on any serious or critical axe-core finding on the page as it stands."""
    axe = Axe()

    def check(page):
        findings = [
            f"{violation['id']}: {node['html']} {node['failureSummary']}"
            for violation in axe.run(page).response["violations"]
            if violation["impact"] in {"serious", "critical"}
            for node in violation["nodes"]
        ]
        assert findings == []

    return check
