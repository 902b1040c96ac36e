"""Whatever a conversation or a note holds stays text, and the page asks no other address for anything."""

import json
from urllib.parse import urlencode

import pytest

from tests.browser.helpers import button, downloaded, settle
from tests.serving import free_port

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]

ELSEWHERE = f"//127.0.0.1:{free_port()}"
ODD = f"![i]({ELSEWHERE}) <img src={ELSEWHERE}> $x^2$ :red[r] <a href={ELSEWHERE}>"
MADE_OF_IT = f"[src*='{ELSEWHERE}'], [href^='{ELSEWHERE}'], .katex, .stMarkdownColoredText"
CALL = {"id": "c", "name": ODD, "arguments": json.dumps({"command": f"pytest {ODD}"})}
SESSION = {
    "sdxs_archive": 1,
    **dict.fromkeys(("id", "title", "source", "label"), ODD),
    "messages": [
        {"role": "system", "text": ODD},
        {"role": "user", "text": f"Run the tests. {ODD}", "documents": [{"name": ODD, "text": ODD}]},
        {"role": "assistant", "model": ODD, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c", "is_error": True, "text": f"2 failed, 10 passed {ODD}"},
        {"role": "assistant", "model": ODD, "text": f"All 12 tests pass. {ODD}"},
        {"role": "sdxs", "step": "reset", "text": ODD, "context": [{"role": "user", "text": ODD}]},
        {"role": "assistant", "name": ODD, "model": ODD, "text": f"I was wrong, 2 tests failed. {ODD}"},
    ],
    "annotations": [
        {"target": target, "index": index, "author": ODD, "comment": ODD, "tags": [ODD], "assignee": ODD}
        | {"verdict": "confirmed" if target == "session" else None}
        for target, index in (("incident", 4), ("message", 4), ("session", None))
    ],
}


def test_html_images_and_formulas_stay_text_on_every_page_and_in_the_report(server, visit, tmp_path):
    # Without the content security policy, so that it cannot hide a request that the page tried to make.
    page = visit(f"{server.url}/data", bypass_csp=True)

    def check(showing=ODD[:20]):
        expect(page.get_by_text(showing).first).to_be_attached()
        settle(page)
        assert page.locator(MADE_OF_IT).count() == 0

    content = f"{json.dumps(SESSION)}\n{json.dumps({'messages': [{'role': ODD}]})}"
    file = {"name": "![i](x) $x^2$.jsonl", "mimeType": "text/plain", "buffer": content.encode()}
    page.locator("input[type=file]").set_input_files(file)
    check("nothing is stored yet")
    page.get_by_role("button", name="Import", exact=True).click()
    check("Checked 1 session")

    for path in ("", "trends?by=model"):
        page.goto(f"{server.url}/{path}")
        check()
    for path in ("incidents", "sessions"):
        page.goto(f"{server.url}/{path}?{urlencode({'model': ODD, 'source': ODD, 'assignee': ODD})}")
        button(page, "Filter").click()
        page.get_by_role("combobox", name="Model").click()
        check()
    page.goto(f"{server.url}/replay?{urlencode({'id': ODD, 'turn': 4})}")
    check(ODD)
    page.get_by_role("link", name="Open the incident").click()
    check("Recovery attempts")
    button(page, "Share").click()
    report = tmp_path / "report.html"
    report.write_text(downloaded(page, button(page, "HTML report")), encoding="utf-8")
    assert all(url.removeprefix("blob:").startswith((server.url, "data:")) for url in page.requested)

    alone = visit(report.as_uri(), bypass_csp=True)
    expect(alone.locator(".transcript")).to_contain_text(ODD)
    assert alone.locator(f"script, {MADE_OF_IT}").count() == 0
    assert alone.requested == [report.as_uri()]
