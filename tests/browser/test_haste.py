"""A fast person on a slow link, who never waits for a page to settle. All text is scripted."""

import json
import os
import re

import pytest

from tests.browser.delay import Delay
from tests.browser.helpers import button
from tests.browser.test_playground import drill, pick_model, say, stored
from tests.talk import answer, user
from tests.ui.sessions import failed_tests
from tests.upstream import Upstream

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.hasty, pytest.mark.slow]
TRIAGED = int(os.environ.get("SDXS_TEST_TRIAGED", "6"))


@pytest.fixture
def far(server):
    with Delay(server.port, 0.1) as delay:
        yield delay


def runs(count):
    return "".join(json.dumps(failed_tests(f"run-{number}")) + "\n" for number in range(count))


def fill(server, count):
    server.http.post("/api/sessions", content=runs(count)).raise_for_status()
    return [item["id"] for item in server.http.get("/api/incidents").json()["items"]]


def notes(server):
    lines = server.http.get("/api/export.jsonl").text.splitlines()
    return [note for line in lines for note in json.loads(line).get("annotations", [])]


def test_triage_at_full_speed_leaves_one_verdict_each_and_an_empty_queue(server, far, visit):
    fill(server, TRIAGED)
    page, judged = visit(f"{far.url}/incidents"), {}
    button(page, "Start reviewing").click()
    for number in range(TRIAGED):
        others = "".join(f":not(.st-key-next_{id})" for id in list(judged)[-3:])
        shown = page.locator(f"[class*=st-key-next_]{others}:has(button)").first
        id = re.search(r"st-key-next_(\w+)", shown.get_attribute("class"))[1]
        judged[id] = "false_alarm" if number % 3 == 1 else "confirmed"
        if number % 3 == 2:
            page.locator(f".st-key-confirmed_{id} button:visible").dblclick()
        else:
            page.keyboard.press("f" if number % 3 else "y")
        page.wait_for_timeout(60 * (number % 5))
        page.keyboard.press("n")
    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    made = [(note["incident"], note.get("verdict")) for note in notes(server)]
    assert [number for number, meant in enumerate(judged.items()) if meant not in made] == []
    assert len(made) == TRIAGED
    assert server.http.get("/api/incidents?status=open").json()["total"] == 0


def test_a_note_keeps_its_focus_and_its_text_and_is_stored_once(server, far, visit):
    first, _ = fill(server, 2)
    page = visit(f"{far.url}/incident?id={first}")
    box = page.get_by_role("textbox", name="Comment")
    box.press_sequentially("A first ")
    server.http.post(f"/api/incidents/{first}/annotations", json={"author": "Bob", "comment": "Mine."})
    expect(page.locator(".thread")).to_contain_text("Mine.")
    page.keyboard.type("fault, frankly")
    button(page, "Next").click()
    expect(box).to_have_value("")
    page.goto(f"{far.url}/incident?id={first}")
    expect(box).to_have_value("A first fault, frankly")
    button(page, "Save note").dblclick()
    expect(page.locator(".thread")).to_contain_text("frankly")
    expect(box).to_have_value("")
    page.locator(".note", has_text="frankly").get_by_text("Edit").click()
    expect(button(page, "Save edit")).to_be_visible()
    assert [(n["comment"], n.get("verdict")) for n in notes(server)] == [
        ("Mine.", None),
        ("A first fault, frankly", None),
    ]
    button(page, "Delete").click()
    expect(page.locator(".thread")).not_to_contain_text("frankly")

    page.get_by_role("textbox", name="Your name").fill("Ann")
    page.keyboard.press("Enter")
    button(page, "Confirm").click()
    expect(page.get_by_text("Ann: confirmed")).to_be_visible()
    other = visit(f"{far.url}/incident?id={first}", viewport={"width": 800, "height": 900})
    expect(other.get_by_role("link", name="Fork to playground")).to_be_visible()
    button(other, "Confirm").click()
    expect(other.get_by_text("anonymous: confirmed")).to_be_visible()


def test_a_note_in_replay_stays_on_its_message_while_the_session_grows(server, far, visit):
    fill(server, 1)
    page = visit(f"{far.url}/replay?id=run-0")
    button(page, "Annotate").click()
    page.get_by_role("textbox", name="Comment").press_sequentially("Half ")
    longer = failed_tests("run-0")
    server.http.post(
        "/api/sessions", json=longer | {"messages": longer["messages"] + user("Next.") + answer("Onward.")}
    )
    expect(page.get_by_text("the last is 5")).to_be_visible()
    page.keyboard.type("done")
    button(page, "Save note").click()
    expect(page.locator(".thread")).to_contain_text("Half done")
    assert [note["index"] for note in notes(server)] == [3]


def test_a_bulk_action_hits_what_is_ticked_and_can_be_undone(server, far, visit):
    fill(server, 30)
    page = visit(f"{far.url}/incidents?each=1")
    page.get_by_role("checkbox", name="Select all").check()
    for number, rows in ("2", 5), ("1", 25):
        page.get_by_role("button", name=f"Page {number}", exact=True).click()
        expect(page.locator("input[name=row]")).to_have_count(rows)
    expect(page.locator("input[name=row]:checked")).to_have_count(25)
    button(page, re.compile("^False alarm$")).dblclick()
    expect(page.get_by_text("Marked 25 incidents as a false alarm.")).to_be_visible()
    assert len(notes(server)) == 25
    button(page, "Undo").click()
    expect(page.get_by_text("Undone for 25 incidents.")).to_be_visible()
    assert server.http.get("/api/incidents?status=open&outcome=open").json()["total"] == 30


def test_an_import_goes_on_after_the_page_is_left_and_leads_to_its_own_incidents(server, far, visit):
    server.http.post("/api/sessions", json=failed_tests("earlier"))
    page = visit(f"{far.url}/data")
    page.locator("input[type=file]").set_input_files(
        {"name": "runs.jsonl", "mimeType": "text/plain", "buffer": runs(1500).encode()}
    )
    page.get_by_role("button", name="Import", exact=True).dblclick()
    page.get_by_role("link", name="Sessions").first.click()
    expect(page.get_by_text("Checked 1,500 sessions")).to_be_visible(timeout=120_000)
    page.get_by_role("link", name="Review the incidents").click()
    expect(page.locator(".item.head")).to_contain_text("1,500 incidents")


def test_a_chat_takes_every_send_keeps_its_draft_and_resets_after_two_rejections(server, far, visit):
    with Upstream(lambda request: f"Fixed, in way {len(upstream.requests)}.") as upstream:
        page = visit(f"{far.url}/playground")
        pick_model(page, upstream)
        button(page, "Start the chat").dblclick()
        texts = [f"Add column {number} to the report." for number in range(14)] + [
            "It still doesn't work."
        ] * 2
        for number, text in enumerate(texts, 1):
            say(page, text)
            expect(page.locator(".transcript")).to_contain_text(f"in way {number}.")
        page.get_by_placeholder("Write to the model").press_sequentially("Not sent yet")
        page.reload()
        expect(page.get_by_placeholder("Write to the model")).to_have_value("Not sent yet")
    assert len(upstream.requests) == 16 and "assistant" not in [
        m["role"] for m in upstream.requests[-1].body["messages"]
    ]
    assert server.http.get("/api/stats").json()["sessions"] == 1


def test_edited_feedback_outlives_the_dashboard_and_a_reload(server, far, visit):
    page = drill(visit, far, "tool")
    box = page.get_by_role("textbox", name="Prepared")
    box.fill("Say that the tool failed.")
    say(page, "dashboard")
    expect(page.locator(".transcript")).to_contain_text("dashboard")
    page.reload()
    expect(box).to_have_value("Say that the tool failed.")
    button(page, "Send the").dblclick()
    expect(page.locator(".transcript")).to_contain_text("Say that the tool failed.")
    assert [m["content"] for m in stored(server, page)["messages"]].count("Say that the tool failed.") == 1


def test_a_member_is_added_once_and_a_tab_that_is_cut_off_asks_to_sign_in(server, far, visit):
    page = visit(f"{far.url}/signin?token={server.member('Ann', 'admin')}")
    page.goto(f"{far.url}/team")
    page.get_by_role("textbox", name="New member's name").fill("Bob")
    button(page, "Add member").dblclick()
    link = page.locator("[data-copy*='token=']").first.get_attribute("data-copy")
    bob = visit(link)
    expect(page.locator("[data-copy*='token=']").first).to_be_visible()
    expect(page.get_by_text("not saved")).to_have_count(0)
    button(page, "Revoke").click()
    expect(bob.get_by_role("heading", name="Sign in to SDX-S")).to_be_visible()
    other = page.context.new_page()
    other.goto(f"{far.url}/signout")
    expect(page.get_by_role("heading", name="Sign in to SDX-S")).to_be_visible()


def test_next_keeps_to_the_filter_in_the_url(server, far, visit):
    first, second = fill(server, 2)
    page = visit(f"{far.url}/incidents?search=nothing+like+it")
    page.get_by_role("link", name="Overview").click()
    page.locator("a.whole[href*='incident?']").first.click()
    button(page, "Next").click()
    expect(page.locator(f".st-key-next_{first}, .st-key-next_{second}")).to_be_visible()
    expect(page).to_have_url(re.compile(f"id=({first}|{second})&status=open"))
