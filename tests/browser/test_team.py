import pytest

from tests.browser.helpers import button, copied, settle
from tests.ui.sessions import HEALTHY
from tests.upstream import Reply, Upstream

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]


def add(page, kind, name, what):
    page.get_by_label(f"New {kind}'s name").fill(name)
    button(page, f"Add {kind}").click()
    expect(page.locator(".granted")).to_contain_text(name)
    settle(page)
    return copied(page, what)


def test_one_person_starts_a_team_and_stays_inside(server, visit):
    page = visit(server.url + "/team")
    page.get_by_label("Your name").fill("Ана")
    button(page, "Become the admin").click()
    assert "/signin?token=" in page.get_by_label("Your sign-in link").input_value()
    assert server.http.get("/api/stats").status_code == 401
    button(page, "Continue").click()

    program = {"X-SDXS-Token": add(page, "program", "bot", "Copy token")}
    assert server.http.post("/api/sessions", json=HEALTHY, headers=program).status_code == 200
    assert server.http.get("/api/stats", headers=program).status_code == 403
    link = add(page, "member", "![x](http://127.0.0.1:9/x) Boris", "Copy link")
    expect(page.locator(".granted")).to_have_count(1)
    boris = visit(link)
    expect(boris.get_by_role("link", name="Profile")).to_be_visible()
    expect(boris.get_by_role("link", name="Team")).to_have_count(0)

    button(page, "Revoke").click()
    expect(page.get_by_text("Revoked", exact=True)).to_be_visible()
    expect(page.locator(".granted")).to_have_count(0)
    assert boris.request.get(server.url + "/api/stats").status == 401
    assert all(url.startswith((server.url, "blob:", "data:")) for url in page.requested)

    with Upstream(Reply(raw=b"", status=404), Reply(raw=b"ok")) as receiver:
        page.get_by_text("Alerts", exact=True).click()
        page.get_by_label("Address", exact=True).fill(receiver.url + "/private-path")
        button(page, "Add webhook").click()
        for outcome in ("the receiver answered 404", "Delivered"):
            button(page, "Send a test").click()
            expect(page.locator(".item")).to_contain_text(outcome)
            settle(page)
        assert [request.path for request in receiver.requests] == ["/private-path"] * 2
        assert "private-path" not in page.locator(".item").inner_text()
        expect(page.get_by_label("Address", exact=True)).to_have_value("")
