import shutil

import pytest

from tests.browser.helpers import PATIENCE, follow_runs, patient, settle

# Each window would load two pages of Chromium's own, for its address bar. This list takes the place of
# Playwright's, so the rest are those of its entries that bear on a page.
UNUSED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,SpareRendererForSitePerProcess,"
    "AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,"
    "PaintHolding,PreconnectToSearch,ThirdPartyStoragePartitioning,AvoidCorsURLLoaderRestartOnRedirect,"
    "LensOverlay,TcpPortRandomizationWin"
)


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra")
    if not (
        program := next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
    ):
        pytest.skip("needs Chromium on PATH")
    api.expect.set_options(timeout=PATIENCE * 1000)
    with api.sync_playwright() as playwright:
        options = [f"--disable-features={UNUSED}", "--disable-gpu", "--disable-gpu-compositing"]
        yield playwright.chromium.launch(executable_path=program, args=options)


@pytest.fixture
def visit(browser, request, monkeypatch):
    """`visit(url)` opens it in a browser with no cookies. `page.requested` lists what it asked for."""
    from playwright.sync_api import Locator

    if not request.node.get_closest_marker("hasty"):
        for action in ("check", "click", "fill", "set_input_files"):
            monkeypatch.setattr(Locator, action, patient(getattr(Locator, action)))
    contexts = []

    def open_page(url, **options):
        defaults = {
            "viewport": {"width": 1280, "height": 900},
            "permissions": ["clipboard-read", "clipboard-write"],
        }
        contexts.append(browser.new_context(**defaults | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        follow_runs(page)
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        if page.goto(url).ok and page.locator("#root").count():
            settle(page)
            page.wait_for_function("() => globalThis.sdxsKeeps")  # page.js comes after the page is drawn
        return page

    yield open_page
    for context in contexts:
        context.close()
