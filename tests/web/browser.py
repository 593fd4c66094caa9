"""The system's browser, kept off the network."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# The headless shell has no window of its own to draw, and takes far less time.
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))), None
)
FIREFOX = os.environ.get("TEST_FIREFOX")  # its path; docs/testing.md says how to use it
NO_CHROMIUM = "the browser tests and `make images` need chromium on the PATH"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def system_browser():
    with sync_playwright() as playwright:
        if FIREFOX:  # This channel drives a stock build, over WebDriver BiDi.
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        else:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()
