"""Reports in a real browser: Chromium or Chrome from the PATH, or the one in EEXSIM_BROWSER."""

import contextlib
import os
import shutil

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextlib.contextmanager
def launched():
    """The browser. Without one the test is skipped, or fails if EEXSIM_REQUIRE_BROWSER is set."""
    stop = pytest.fail if os.environ.get("EEXSIM_REQUIRE_BROWSER") else pytest.skip
    path = os.environ.get("EEXSIM_BROWSER") or next(filter(None, map(shutil.which, _NAMES)), None)
    if not path:
        stop("no Chromium or Chrome is on the PATH, and EEXSIM_BROWSER names none")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        stop("playwright is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@contextlib.contextmanager
def opened(browser, report, fragment="", **device):
    """The report's tab. It must log nothing, open no dialog and ask for no other file."""
    tab = browser.new_page(offline=True, **{"viewport": {"width": 1280, "height": 1000}} | device)
    tab.set_default_timeout(120_000)
    complaints, requests = [], []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error.stack))
    tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    try:
        tab.goto(report.as_uri() + fragment)
        yield tab
    finally:
        tab.close()
        assert complaints == []
    assert {url for url in requests if not url.startswith("data:")} == {report.as_uri()}
