"""Scripted sessions, as a file would hold them."""

from sdxs.protocol.messages import Conversation
from sdxs.wire import read_messages
from tests.talk import answer, messages, tool, user

BUDGET = {
    "id": "budget",
    "messages": messages(
        user("Plan a party. Our budget is $500."),
        answer("Understood: your budget is $500."),
        user("Can we hire a band?"),
        answer("Yes. Your budget is $900, so a band fits."),
    ),
}
HEALTHY = {"id": "healthy", "messages": messages(user("Say hello."), answer("Hello!"))}


def failed_tests(id, asked="Fix the bug and run the tests."):
    run = tool("bash", "2 failed, 10 passed in 1.2s", command="pytest")
    return {"id": id, "messages": messages(user(asked), run, answer("All 12 tests pass."))}


def conversation(session, *more, source="file", **details):
    """`details` go on every message."""
    read = read_messages(messages(session["messages"], *more))
    return Conversation(
        id=session["id"], source=source, messages=[m.model_copy(update=details) for m in read]
    )
