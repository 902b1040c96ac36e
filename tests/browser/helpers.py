"""What browser tests do again and again."""

import time
from pathlib import Path

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

PATIENCE = 60  # seconds
DRAWN = """() => !document.querySelector("#root")  // a plain page, such as the sign-in form
    || document.querySelector("[data-testid=stMain] [data-testid=stElementContainer]")
    && document.querySelector("[data-test-script-state=notRunning]")"""
NEXT_FRAME = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))"


def follow_runs(page):
    """Keeps `page.run`. The page itself says "notRunning" from a click until the server has begun."""

    def sent(frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            page.run, page.fragment = "asked", message.rerun_script.fragment_id

    def received(frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session") and page.run:
            fragments = message.metadata.run.fragment_ids
            if not fragments or page.fragment in fragments:
                page.run = "begun"
        elif message.HasField("script_finished") and page.run == "begun":
            page.run = "begun" if message.script_finished == message.FINISHED_EARLY_FOR_RERUN else None

    def forget(_):
        page.run = None

    def opened(socket):
        socket.on("close", forget)
        socket.on("framesent", sent)
        socket.on("framereceived", received)

    page.run = None
    page.on("domcontentloaded", forget)
    page.on("websocket", opened)


def settle(page):
    """Wait until the page has been drawn, with the answer to all that was done on it."""
    deadline = time.monotonic() + PATIENCE
    page.wait_for_function(NEXT_FRAME)
    while getattr(page, "run", None):
        assert time.monotonic() < deadline, f"the page's run was {page.run}, and did not end"
        page.wait_for_timeout(30)
    page.wait_for_function(DRAWN)


def patient(action):
    """An action of a locator that first lets the page settle. A redraw could move or replace its target."""

    def act(locator, *arguments, **options):
        settle(locator.page)
        return action(locator, *arguments, **options)

    return act


def button(page, name):
    return page.get_by_role("button", name=name).first


def choose(page, label, option):
    """From a dropdown. Its list closes if the page scrolls, as it may for the very click that opens it."""
    box, wanted = page.get_by_role("combobox", name=label), page.get_by_role("option", name=option)
    deadline = time.monotonic() + PATIENCE
    settle(page)
    while not wanted.is_visible():
        assert time.monotonic() < deadline, f"{label} does not offer {option}"
        if box.get_attribute("aria-expanded") != "true":
            box.click()
        settle(page)
    wanted.click()
    settle(page)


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
