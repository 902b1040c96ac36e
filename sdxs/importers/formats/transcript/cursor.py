"""Cursor's "Export chat". It leaves out tool calls and their results."""

import re
from collections.abc import Iterator

from sdxs.errors import InputError
from sdxs.importers.formats.transcript.markup import sections, title_in, trimmed
from sdxs.protocol.messages import Conversation, Message

_BANNER = re.compile(r"\s*+(?P<title>#.*+\s++)?[_*]Exported on .{1,80} from Cursor\b")
_ROLE = re.compile(r"^(?:---|\*\*\*|___) *+\n\s{0,20}+\*\*(User|Cursor)\*\* *+$", re.M)


def matches(text: str) -> bool:
    return bool(_BANNER.match(text))


def read(text: str) -> Iterator[Conversation]:
    banner = _BANNER.match(text)
    turns = ((mark[1], trimmed(body)) for mark, body in sections(text, _ROLE.finditer(text)))
    messages = [
        Message(role="user" if who == "User" else "assistant", text=said) for who, said in turns if said
    ]
    if not messages:
        raise InputError('the Cursor export has no message under a line "**User**" or "**Cursor**"')
    title = title_in(banner["title"] or "") if banner else ""
    yield Conversation(messages=tuple(messages), title=title, source="cursor_export")
