"""The Data page's preview of a table, in Chromium."""

import re

import pytest

from tests.browser.helpers import button, choose

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_the_columns_and_the_encoding_are_chosen_in_the_preview(server, visit):
    table = "pytanie;wynik;ocena\nGdzie leży Łódź?;W środku kraju.;5\nA Gdańsk?;Nad morzem.;4\n"
    page = visit(f"{server.url}/data")
    page.locator("input[type=file]").set_input_files(
        [
            {"name": "pl.csv", "mimeType": "text/csv", "buffer": table.encode("cp1250")},
            {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Buy milk"},
        ]
    )
    expect(page.get_by_text("choose the columns above")).to_be_visible()
    expect(page.locator("section.notes")).to_contain_text("pl.csv: it was read as")
    others = [page.get_by_role("combobox", name=label).element_handle() for label in ("Encoding", "Model")]
    choose(page, re.compile("^Prompt$"), "pytanie")
    expect(page.locator(".sheet th", has_text="pytanie")).to_contain_text("Prompt")
    choose(page, "Answer", "wynik")
    expect(page.get_by_text("2 conversations")).to_be_visible()
    expect(page.locator(".sheet th", has_text="ocena")).to_contain_text("Left out")
    assert all(box.evaluate("box => box.isConnected") for box in others)  # so an open list stays open
    choose(page, "Encoding", "Central European (Windows-1250)")
    expect(page.locator(".sheet")).to_contain_text("Gdzie leży Łódź?")

    button(page, re.compile("^Import$")).click()
    expect(page.get_by_text("Checked 2 sessions")).to_be_visible()
    expect(page.locator(".problems")).to_contain_text("notes.txt")
    expect(page.locator("section.notes")).to_contain_text("column left out: 'ocena'")
    titles = {item["title"] for item in server.http.get("/api/sessions").json()["items"]}
    assert titles == {"Gdzie leży Łódź?", "A Gdańsk?"}
