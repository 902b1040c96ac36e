import pytest

from tests.browser.helpers import button, choose, settle
from tests.browser.test_playground import write
from tests.judge.helpers import BREACH, FOUND, HALL, REFUND, chat, says
from tests.upstream import Reply, Upstream

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]

KEY = "typed-key-0123456789"
PLANTED = FOUND | {"quote": "5 nights", "evidence": "3 nights"}


def test_turn_it_on_ask_it_and_add_a_rule_in_plain_words(server, visit):
    for id, said in {"hall": HALL, "refund": REFUND, "soups": chat(3)}.items():
        server.http.post("/api/sessions", json={"id": id, "messages": said})
    with Upstream(Reply(status=401), says(PLANTED, FOUND, BREACH)) as upstream:
        page = visit(f"{server.url}/judge")
        choose(page, "Provider", "Other")
        write(page, "Address", f"{upstream.url}/v1")
        write(page, "API key", KEY)
        write(page, "Model", "scripted")
        expect(
            page.get_by_text(f"Conversation text is sent to the server at {upstream.url}/v1")
        ).to_be_visible()
        button(page, "Turn on").click()
        expect(page.get_by_text("The test failed: The key was refused")).to_be_visible()
        button(page, "Turn on").click()
        expect(page.get_by_text("it found the planted fault")).to_be_visible()
        expect(page.locator(".card.judge")).to_contain_text("0 of 5 exchanges read")

        page.goto(f"{server.url}/replay?id=hall")
        expect(page.get_by_text("The judge has not seen this exchange")).to_be_visible()
        button(page, "Ask the judge").click()
        button(page, "Send to the judge").click()
        expect(page.get_by_text("which made 1 finding in this exchange")).to_be_visible()
        expect(page.locator(".standing")).to_contain_text("UNSTABLE")

        page.goto(f"{server.url}/sessions?search=soup")
        button(page, "Ask the judge").click()
        expect(page.locator(".judge")).to_contain_text("3 exchanges, for about")
        sent = len(upstream.requests)
        button(page, "Send to the judge").click()
        expect(page.get_by_text("has read 3 of 3 exchanges here")).to_be_visible()
        assert len(upstream.requests) == sent + 3

        page.goto(f"{server.url}/profile?section=rules")
        page.get_by_role("textbox").first.fill("Never promise a refund.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("Checked by the judge")).to_be_visible()
        expect(page.locator(".judge")).to_contain_text("5 exchanges in 3 sessions")
        settle(page)
        button(page, "Back-test").click()
        expect(page.locator(".trial")).to_contain_text("Broken in 1 answer")
        assert {request.headers["authorization"] for request in upstream.requests} == {f"Bearer {KEY}"}
    server.stop()
    assert not [
        path for path in server.folder.iterdir() if path.is_file() and KEY.encode() in path.read_bytes()
    ]
