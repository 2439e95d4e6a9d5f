"""One headless Chromium for all tests: `python -m unittest discover tests/browser`.

They open the committed reports, or those in the folder that `REPORTS` names.
"""

import atexit
import functools
import os
import shutil
import unittest
from pathlib import Path

from playwright.sync_api import sync_playwright

REPORTS = Path(os.environ.get("REPORTS", Path(__file__).parents[2] / "reports")).resolve()
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 390, "height": 664}


@functools.cache
def chromium():
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


class PageTest(unittest.TestCase):
    """Fails if a script does, or if the page's own policy blocks something."""

    def setUp(self):
        self.page = chromium().new_page()
        self.page.set_default_timeout(15_000)
        self.requests = []
        errors = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", errors.append)
        self.page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        self.addCleanup(self.assertEqual, errors, [])
        self.addCleanup(self.page.close)

    def open(self, path):
        self.page.goto((REPORTS / path).as_uri())

    def exhibit(self, caption):
        return self.page.locator(".exhibit", has=self.page.locator("caption", has_text=caption))
