"""What browser tests do again and again."""

from pathlib import Path


def settle(page):
    """Wait until the page has been drawn."""
    page.wait_for_selector("[data-testid=stMain] [data-testid=stElementContainer]", state="attached")
    page.wait_for_selector("[data-test-script-state=notRunning]", state="attached")


def button(page, name):
    return page.get_by_role("button", name=name).first


def copied(page, label):
    """What the copy button with this label puts on the clipboard."""
    button(page, label).click()
    page.locator(".copy.copied").first.wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page, control):
    """The text of the file that a click on `control` gives."""
    with page.expect_download() as arriving:
        control.click()
    return Path(arriving.value.path()).read_text(encoding="utf-8-sig")
