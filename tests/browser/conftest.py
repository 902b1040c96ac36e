import shutil

import pytest

from tests.browser.helpers import settle

PATIENCE = 30_000  # milliseconds


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra")
    if not (
        program := next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
    ):
        pytest.skip("needs Chromium on PATH")
    api.expect.set_options(timeout=PATIENCE)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """`visit(url)` opens it in a browser with no cookies. `page.requested` lists what it asked for."""
    contexts = []

    def open_page(url, **options):
        defaults = {
            "viewport": {"width": 1280, "height": 900},
            "permissions": ["clipboard-read", "clipboard-write"],
        }
        contexts.append(browser.new_context(**defaults | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        if page.goto(url).ok and page.locator("#root").count():
            settle(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
