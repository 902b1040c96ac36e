"""Sessions in which a person corrects the assistant."""

from datetime import UTC, datetime

from sdxs.lessons.corrections import Correction
from sdxs.lessons.grouping import groups
from sdxs.lessons.lesson import lessons
from sdxs.lessons.points import points
from sdxs.protocol.messages import Conversation, Message

PNPM = "No, I told you to use pnpm, not npm", "That's wrong, you used npm again. This repo uses pnpm."


def taught(*said):
    """The lessons of these corrections, each made in a session of its own."""
    made = [
        Correction(f"s{n}", 1, f"i{n}", None, "", f"s{n}", n, points(text)) for n, text in enumerate(said)
    ]
    return lessons(list(groups(made)), [], {})


def session(id, correction=None, day=None, claim="I installed it with npm.", **details):
    time = day and datetime(2026, 3, day, tzinfo=UTC)
    texts = [f"Set up the {id} package.", claim]
    texts += [correction, "You're right, sorry. I have redone it."] if correction else []
    roles = ("user", "assistant") * 2
    messages = [Message(role=role, text=text, time=time) for role, text in zip(roles, texts, strict=False)]
    return Conversation(id=id, messages=messages, **details)


def repeated(store):
    store.save([session("a", PNPM[0], 1, project="shop"), session("b", PNPM[1], 2, project="blog")])
    [lesson] = store.lessons.current()
    return lesson
