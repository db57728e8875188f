"""Real browsers, as the system installs them. conftest.py has their fixtures."""

import shutil
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

# Firefox takes several times as long to start, so it runs with the slow tests.
BROWSERS = ["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 740}
_PATIENCE = 120
"""In seconds."""
_PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox", "firefox-esr")}
# The default channel needs Playwright's own, patched Firefox. Spare processes only cost time.
_STOCK_FIREFOX = {
    "channel": "moz-firefox",
    "firefox_user_prefs": {
        "dom.ipc.processPrelaunch.enabled": False,
        # The panel would take the focus from the page.
        "browser.download.alwaysOpenPanel": False,
    },
}


@contextmanager
def launched(name):
    if not (program := next(filter(None, map(shutil.which, _PROGRAMS[name])), None)):
        pytest.skip(f"there is no {name} on the PATH")
    from playwright.sync_api import sync_playwright

    options = _STOCK_FIREFOX if name == "firefox" else {}
    with TemporaryDirectory() as downloads, sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(
            executable_path=program, downloads_path=downloads, **options
        )
        browser.downloads = Path(downloads)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser):
    """Starts with empty storage. Fails on a script error, dialog or request in any of its tabs."""
    problems = []

    def watch(tab):
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("dialog", lambda dialog: problems.append(dialog.message))
        tab.on("console", lambda said: said.type == "error" and problems.append(said.text))
        tab.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))

    with browser.new_context(viewport=DESKTOP) as context:
        context.set_default_timeout(1000 * _PATIENCE)
        context.on("page", watch)
        yield context.new_page()
    assert problems == []


def go_back(page):
    """`page.go_back` waits for a load, and a page that Firefox kept in memory has none.

    Locators wait for it too, so in Firefox use only `evaluate` until the next `goto`.
    """
    from playwright.sync_api import Error

    left = page.evaluate("() => { setTimeout(() => history.back()); return location.href; }")
    has_arrived = "(left) => location.href !== left && document.readyState === 'complete'"
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        page.wait_for_timeout(100)
        with suppress(Error):  # Asked between two documents.
            if page.evaluate(has_arrived, left):
                return
    raise AssertionError("the page did not go back")


def downloaded(page, action):
    """The name and the bytes of the file, not empty, that `action()` saves."""
    browser = page.context.browser
    if browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            action()
        return download.value.suggested_filename, download.value.path().read_bytes()
    # A stock Firefox saves the file, but Playwright hears nothing of it.
    action()
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        page.wait_for_timeout(100)
        files = list(browser.downloads.iterdir())
        if len(files) == 1 and files[0].suffix != ".part" and (content := files[0].read_bytes()):
            files[0].unlink()
            return files[0].name, content
    raise AssertionError("nothing was downloaded")
