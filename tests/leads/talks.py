"""Scripted sessions with a known number of rejections."""

from datetime import UTC, datetime, timedelta

from tests.cases import REJECTED, conversation
from tests.talk import answer, messages, tool, user

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
_AGAIN = (
    "Still broken, the button does nothing.",
    "No, it still doesn't work. Same problem as before.",
    "It is still not working, nothing has changed.",
)
_TRIES = (
    "Sorry about that. I fixed the selector, and the export works now.",
    "You are right. The listener was removed on render; that is fixed now.",
    "My mistake. I have rewritten the download link, which fixes it.",
    "Apologies. The blob is now created before the click, so it is fixed.",
)
_ASKED = user("Add an export button to the report page.") + answer("Done: the export works now.")
THANKS = user("Perfect, that works now. Thanks!") + answer("Glad to hear it.")


def rejected(times):
    """So many answers in a row are rejected, and the next has no reaction yet."""
    later = (answer(_TRIES[n]) + user(_AGAIN[n]) for n in range(times - 1))
    return messages(_ASKED, REJECTED[-1:], *later, answer(_TRIES[times - 1]))


def calm(exchanges, calls=0):
    def work(n):
        return messages(*(tool("read_file", f"part {n}.{k}", path=f"{n}/{k}.txt") for k in range(calls)))

    return messages(
        *(
            user(f"Name colour number {n}.") + work(n) + answer(f"Colour {n} is teal.")
            for n in range(exchanges)
        )
    )


def timed(talk, id, start=NOON, project="", **details):
    """A message a minute. `details` go on the answers."""
    whole = conversation(talk, id, project=project)
    said = (
        message.model_copy(
            update={"time": start + timedelta(minutes=n)} | (details if message.role == "assistant" else {})
        )
        for n, message in enumerate(whole.messages)
    )
    return whole.model_copy(update={"messages": tuple(said)})
