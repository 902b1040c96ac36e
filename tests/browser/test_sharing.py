import json

import pytest

from tests.browser.helpers import button, copied, downloaded, settle
from tests.ui.sessions import failed_tests

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]


def comment(page, text):
    page.get_by_role("textbox", name="Comment").fill(text)
    button(page, "Save note").click()
    expect(page.locator(".thread")).to_contain_text(text)
    settle(page)


def test_two_members_discuss_an_incident_and_a_stranger_with_its_link_sees_nothing(server, visit):
    server.http.post(
        "/api/sessions", json=failed_tests("run", "Run the tests, then write to kim@example.com.")
    )
    tokens = {"Ana": server.member("Ana", "operator"), "Boris": server.member("Boris", "operator")}

    ana = visit(f"{server.url}/signin?token={tokens['Ana']}")
    button(ana, "Start reviewing").click()
    button(ana, "Confirm").click()
    expect(ana.get_by_text("Ana: confirmed")).to_be_visible()
    comment(ana, "Two tests did fail.")
    link = copied(ana, "Copy link")

    stranger = visit(link)
    assert not any(
        secret in stranger.content() for secret in ("12 tests", "Two tests", "Ana", "Run the tests")
    )
    id = link.rpartition("=")[2]
    for path in (f"/api/incidents/{id}", "/api/export.csv", "/api/sessions/run"):
        assert stranger.request.get(server.url + path).status == 401

    boris = visit(link)
    boris.goto(f"{server.url}/signin?token={tokens['Boris']}")
    expect(boris).to_have_url(link)
    expect(boris.locator(".thread")).to_contain_text("Two tests did fail.")
    ana.get_by_role("textbox", name="Comment").fill("Still typing")
    button(boris, "False alarm").click()
    expect(boris.get_by_text("Boris: false alarm")).to_be_visible()
    comment(boris, "Those two are known to be flaky.")

    expect(ana.locator(".note", has_text="known to be flaky")).to_contain_text("Boris")
    expect(ana.get_by_text("Operators disagree")).to_be_visible()
    expect(ana.get_by_role("textbox", name="Comment")).to_have_value("Still typing")
    expect(ana.locator(".note", has_text="flaky").get_by_text("Edit")).to_have_count(0)
    boris.close()

    ana.locator(".note", has_text="Two tests did fail.").get_by_text("Edit").click()
    expect(ana.get_by_role("textbox", name="Comment")).to_have_value("Two tests did fail.")
    ana.get_by_role("textbox", name="Comment").fill("Two tests failed, flaky or not.")
    button(ana, "Save edit").click()
    ana.get_by_text("1 earlier version").click()
    expect(ana.locator(".thread details")).to_contain_text("Two tests did fail.")

    button(ana, "Share").click()
    assert "kim@example.com" in downloaded(ana, button(ana, "HTML report"))
    ana.get_by_text("Mask e-mail addresses").click()
    expect(ana.locator("[data-copy*='•••']")).to_have_count(1)
    settle(ana)
    report = downloaded(ana, button(ana, "HTML report"))
    assert "flaky or not" in report and "kim@example.com" not in report
    assert "All 12 tests pass" in copied(ana, "Copy as Markdown")
    assert not any(token in json.dumps([report, link]) for token in tokens.values())
