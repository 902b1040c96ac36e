"""The pages in Chromium: what only a browser can click."""

import csv
import io
import json
import re

import pytest

from tests.browser.helpers import button, copied, downloaded, settle
from tests.ui.sessions import BUDGET, failed_tests

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]


def post(server, *sessions):
    server.http.post("/api/sessions", content="\n".join(map(json.dumps, sessions))).raise_for_status()


def test_a_first_visit_goes_from_the_examples_through_triage_to_an_empty_store(server, visit):
    page = visit(server.url)
    button(page, "Load the examples").click()
    page.get_by_role("link", name="● STABLE").click()
    expect(page).to_have_url(re.compile("/sessions.*state=STABLE"))
    page.get_by_role("link", name="Three tests fail").click()
    button(page, "Next fault").click()
    expect(page.locator(".standing h2")).to_contain_text("UNSTABLE")
    page.get_by_role("link", name="Open the incident").click()
    expect(page.locator(".evidence mark.fail")).to_contain_text("All 48 tests pass")
    expect(page.locator(".evidence mark.source")).to_contain_text("3 failed")

    page.locator(".ending .place").click()
    expect(page.locator(".turn.current", has_text="All 48 tests pass now")).to_be_in_viewport()

    settle(page)
    first = page.url
    page.keyboard.press("y")
    expect(page.locator(".badge", has_text="anonymous: confirmed")).to_be_visible()
    settle(page)
    page.keyboard.press("n")
    expect(page.locator(".summary h1")).to_have_text("Going round in circles")
    assert page.url != first
    page.go_back()
    expect(page.locator(".summary h1")).to_contain_text("A tool failed")

    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("heading", name="Read first")).to_be_visible()
    page.get_by_role("link", name="Data").click()
    button(page, "Remove the examples").click()
    button(page, "Remove all, with the notes").click()
    expect(button(page, "Load the examples")).to_be_visible()
    assert server.http.get("/api/stats").json()["sessions"] == 0


def test_an_upload_is_previewed_imported_grouped_handled_at_once_and_exported(server, visit):
    lines = [*(json.dumps(failed_tests(f"run-{n}")) for n in range(30)), "{cut short", json.dumps(BUDGET)]
    page = visit(f"{server.url}/data")
    file = {"name": "runs.jsonl", "mimeType": "text/plain", "buffer": "\n".join(lines).encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("nothing is stored yet")).to_be_visible()
    assert server.http.get("/api/stats").json()["sessions"] == 0
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Checked 31 sessions, with 31 incidents")).to_be_visible()
    expect(page.locator(".problems")).to_contain_text("runs.jsonl, line 31")

    page.get_by_role("link", name="Review the incidents").click()
    expect(page.locator(".item.head")).to_contain_text("31 incidents in 2 groups")
    page.locator(".item", has_text="30 alike").get_by_role("checkbox").check()
    expect(page.get_by_text("30 incidents selected")).to_be_visible()
    button(page, re.compile("^Resolve$")).click()
    expect(page.locator(".item.handled")).to_have_count(1)
    page.get_by_role("checkbox", name="Select all").check()
    expect(page.get_by_text("31 incidents selected")).to_be_visible()
    page.get_by_role("combobox", name="Assign to").fill("Kim")
    page.get_by_role("option", name="Kim").click()
    expect(page.get_by_text("Open · Kim")).to_be_visible()
    page.get_by_role("link", name="30 alike").click()
    expect(page.locator(".item.handled")).to_have_count(25)

    button(page, "Export").click()
    rows = list(csv.DictReader(io.StringIO(downloaded(page, page.get_by_text("CSV of incidents")))))
    assert [(row["status"], row["assignee"]) for row in rows] == [("resolved", "Kim")] * 30


def test_replay_steps_plays_jumps_and_follows_a_live_session(server, visit):
    post(server, BUDGET | {"messages": BUDGET["messages"][:2]})
    overview, page = visit(server.url), visit(f"{server.url}/replay?id=budget")
    expect(overview.locator(".tile.STABLE .figure")).to_have_text("1")
    post(server, BUDGET)
    state, current = page.locator(".standing h2"), page.locator(".turn.current .index")
    expect(state).to_contain_text("UNSTABLE")
    expect(overview.locator(".tile.UNSTABLE .figure")).to_have_text("1")
    overview.close()

    page.get_by_role("button", name="Message 1: STABLE").click()
    expect(current).to_have_text("1")
    expect(state).not_to_contain_text("UNSTABLE")
    settle(page)
    page.keyboard.press("ArrowLeft")
    expect(current).to_have_text("0")
    link = copied(page, "Copy link")
    assert link == f"{server.url}/replay?id=budget&turn=0"
    expect(page.get_by_text("works only on this machine")).to_be_visible()
    page.keyboard.press("p")
    expect(current).to_have_text("3")
    expect(button(page, "Play")).to_be_visible()

    page.goto(link)
    expect(current).to_have_text("0")
    button(page, "Annotate").click()
    page.get_by_role("textbox", name="Comment").fill("The budget is set here.")
    button(page, "Save note").click()
    expect(page.locator(".turn.current .note")).to_contain_text("The budget is set here.")
    page.keyboard.press("Escape")
    button(page, "Delete").click()
    button(page, "Delete for good").click()
    expect(button(page, "Load the examples")).to_be_visible()
