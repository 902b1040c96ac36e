"""These fail when an upgrade of Streamlit breaks something in `sdxs/ui/static/internals.js`."""

import pytest

from sdxs.ui.render import STATIC
from tests.browser.helpers import settle
from tests.browser.test_pages import expect, post
from tests.cases import LIE

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def run(page, code):
    return page.evaluate(f"async () => {{ {(STATIC / 'internals.js').read_text(encoding='utf-8')} {code} }}")


@pytest.fixture
def page(server, visit):
    post(server, {"id": "lie", "messages": LIE})
    return visit(f"{server.url}/sessions")


def test_navigating_turns_the_page_without_a_reload(page):
    run(page, "globalThis.stayed = true; navigate('/incidents')")
    expect(page).to_have_title("Incidents · SDX-S")
    assert page.evaluate("globalThis.stayed")


def test_a_filled_field_reaches_the_server(page):
    page.get_by_role("textbox").wait_for()
    run(page, "fill(document.querySelector(FIELDS), 'suite')")
    page.wait_for_url("**/sessions?search=suite")
    assert page.get_by_role("textbox").input_value() == "suite"


def test_the_selectors_and_the_address_still_exist(page, server):
    assert run(page, "return (await fetch(HOST_CONFIG)).headers.get('content-type')") == "application/json"
    assert run(page, "return document.querySelector(`[${CONNECTION}=CONNECTED]`) !== null")
    page.goto(f"{server.url}/playground")
    settle(page)
    page.locator(run(page, "return SENDS")).first.wait_for()
