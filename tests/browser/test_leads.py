"""From the worst session to its story, from a chart to its list, and adopting a lesson, in Chromium."""

import re

import pytest

from tests.browser.helpers import button, settle
from tests.cases import HEALTHY, jsonl
from tests.leads.talks import THANKS, calm, rejected
from tests.lessons.helpers import PNPM, session

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_worst_session_is_told_zoomed_and_counted(server, visit):
    sessions = {"worst": calm(6, calls=3) + rejected(2) + THANKS, "fine": HEALTHY}
    server.http.post("/api/sessions", content=jsonl(**sessions)).raise_for_status()
    page = visit(f"{server.url}/sessions")
    expect(page.locator(".reason").first).to_contain_text("2 answers rejected in a row")
    page.locator(".item .whole").first.click()
    expect(page.locator(".told.current")).to_contain_text("the export works now")
    expect(page.locator(".told.current")).to_be_in_viewport()

    columns = page.locator(".column")
    expect(columns).to_have_count(28)
    settle(page)
    page.mouse.move(*middle(columns.nth(23)))
    page.mouse.down()
    page.mouse.move(*middle(columns.nth(26)), steps=3)
    page.mouse.up()
    expect(columns).to_have_count(4)
    expect(page).to_have_url(re.compile("zoom=47-53"))
    expect(page.locator(".column", has_text="⚑")).to_have_attribute("data-pick", "51")
    settle(page)
    page.locator(".told.current button").last.click()
    expect(page.locator(".turn.current")).to_contain_text("It still doesn't work")
    settle(page)
    page.get_by_role("button", name="Whole session").click()
    expect(columns).to_have_count(28)

    page.goto(f"{server.url}/trends")
    settle(page)
    point = page.locator(".scatterlayer .point").nth(1)
    point.scroll_into_view_if_needed()
    page.mouse.move(*middle(point))
    expect(page.locator(".hoverlayer")).to_contain_text("1 of 1 exchange")
    page.mouse.click(*middle(point))
    expect(page.locator(".item.head")).to_contain_text("1 exchange")
    expect(page.locator(".item").last).to_contain_text("Still broken")


def test_a_lesson_is_edited_adopted_and_copied(server, visit):
    sessions = {
        id: [{"role": message.role, "content": message.text} for message in session(id, said).messages]
        for id, said in zip("ab", PNPM, strict=True)
    }
    server.http.post("/api/sessions", content=jsonl(**sessions)).raise_for_status()
    page = visit(f"{server.url}/lessons")
    expect(page.locator(".lesson h2")).to_have_text("Use pnpm.")
    button(page, "Edit").click()
    page.get_by_role("textbox", name="Line").fill("Install with pnpm.")
    button(page, "Mark adopted").click()
    expect(page.locator(".effect")).to_contain_text("Adopted")
    expect(page.locator(".lesson h2")).to_have_text("Install with pnpm.")
    button(page, "Copy the adopted lines").click()
    assert page.evaluate("navigator.clipboard.readText()") == "- Install with pnpm."
    page.locator(".lesson li", has_text=PNPM[0]).get_by_role("link", name="Incident").click()
    expect(page.locator(".turn.by-user", has_text=PNPM[0])).to_be_visible()
