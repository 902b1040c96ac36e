import json

import pytest

from tests.browser.helpers import button, downloaded, settle
from tests.ui.sessions import BUDGET, failed_tests

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]

DRIFT = "numbers_or_conditions_shifted"


def test_false_alarms_teach_the_profile_and_precision_rises(server, visit):
    for session in (BUDGET, BUDGET | {"id": "again"}, failed_tests("run")):
        server.http.post("/api/sessions", json=session)
    incidents = server.http.get("/api/incidents").json()["items"]
    assert sorted(incident["trigger"] == DRIFT for incident in incidents) == [False, True, True]
    page = visit(server.url)
    for incident in incidents:
        page.goto(incident["url"])
        button(page, "False alarm" if incident["trigger"] == DRIFT else "Confirm").click()
        expect(page.locator(".thread")).to_contain_text("anonymous")

    page.get_by_role("link", name="Profile").click()
    expect(page.locator(f".setting[title={DRIFT}]")).to_contain_text("precision 0%")
    page.locator(f"[class*=st-key-profile_{DRIFT}]").get_by_text("WARN").click()
    expect(button(page, "Activate")).to_be_disabled()
    settle(page)
    button(page, "Back-test").click()
    expect(page.locator(".trial tr", has_text="Precision").locator("td")).to_have_text(
        ["Precision", "33%", "▲ 100%"]
    )
    expect(page.locator(".trial tr", has_text="Recall").locator("td")).to_have_text(
        ["Recall", "100%", "100%"]
    )
    expect(page.locator(".shifts summary")).to_contain_text("2 incidents lost · 2 false alarms")
    assert server.http.get("/api/sessions/budget").json()["answers"][-1]["findings"][0]["level"] == "FAIL"

    button(page, "Activate").click()
    button(page, "Re-check history").click()
    expect(page.get_by_text("Checked 3 sessions again.")).to_be_visible()
    assert server.http.get("/api/sessions/budget").json()["answers"][-1]["findings"][0]["level"] == "WARN"
    assert all(server.http.get(f"/api/incidents/{i['id']}").json()["annotations"] for i in incidents)
    cases = downloaded(page, page.get_by_role("link", name="Download verdicts as cases"))
    assert len([json.loads(line) for line in cases.splitlines()]) == 3

    page.get_by_text("Versions", exact=True).click()
    expect(page.locator(".changes")).to_contain_text("A given number or condition drifted")
    button(page, "Roll back").click()
    expect(page.locator(".item", has_text="Built in")).to_contain_text("Active")
    server.http.post("/api/sessions", json=BUDGET | {"id": "later"})
    assert server.http.get("/api/sessions/later").json()["state"] == "UNSTABLE"
