"""Masks e-mail addresses, phone and card numbers in what is shared outside the team."""

import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from sdxs.protocol.messages import Message
from sdxs.protocol.results import Finding
from sdxs.store import StoredSession
from sdxs.ui.markup import locate

_PERSONAL = re.compile(
    r"""
      [\w.+%-]{1,64} @ [\w-]{1,63} (?: \. [\w-]{1,63} ){1,5}                       # e-mail
    | (?<![\d.]) (?:
          \d{4} (?: [\s-]? \d{4} ){2} [\s-]? \d{1,4} (?: [\s-]? \d{3} )?            # card
        | \d{4} [\s-] \d{6} [\s-] \d{4,5}
        | \+ \d (?: [\s().-]{0,2} \d ){7,14}                                       # phone, international
        | (?: [178] [\s.-]? )? \(? \d{3} \)? [\s.-]? \d{3} [\s.-]? \d{2} [\s.-]? \d{2}  # phone, national
        | (?<!-) \b 0 \d (?: [\s.-]? \d ){8,9} (?!:)
      ) (?!\d)
    """,
    re.VERBOSE,
)


def mask(text: str) -> str:
    """The length is kept, so that every span still fits."""
    return _PERSONAL.sub(lambda match: "•" * len(match[0]), text)


def mask_session(session: StoredSession) -> StoredSession:
    def masked(value: Any, index: int | None = None) -> Any:
        if type(value) is str:
            return mask(value)
        if isinstance(value, list | tuple):
            return type(value)(masked(item, index) for item in value)
        if not isinstance(value, BaseModel):
            return value
        index = getattr(value, "opened_at", getattr(value, "index", index))
        fields = {name: masked(field, index) for name, field in value if name not in ("id", "incident_id")}
        if isinstance(value, Finding):
            fields["quote"] = _requote(value.quote, session.messages, index)
            fields["source_quote"] = _requote(value.source_quote, session.messages, value.source)
        return value.model_copy(update=fields)

    parts = ("head", "messages", "answers", "incidents", "history")
    return replace(session, **{part: masked(getattr(session, part)) for part in parts})


def _requote(quote: str, messages: list[Message], index: int | None) -> str:
    """A quote may hold only a part of a number or address, so it is cut anew from its masked message."""
    if index is not None and index < len(messages):
        text = messages[index].text
        for start, end, _ in locate(text, quote, "fail"):
            left = max(0, start - 100)
            return mask(text[left : end + 100])[start - left : end - left]
    return mask(quote)
