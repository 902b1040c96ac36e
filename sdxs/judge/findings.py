"""Reads the judge's reply, and keeps the findings whose quotes are really in the conversation."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sdxs.checks.analysis.text import clip
from sdxs.judge import rules
from sdxs.judge.prompt import COMPLAINTS, MOST_FINDINGS
from sdxs.judge.record import CUT
from sdxs.protocol.exchanges import ExchangeSpan
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.record import encodable
from sdxs.protocol.results import JUDGE_REJECTED, Finding
from sdxs.protocol.terms import Level, Trigger

_SHORTEST_QUOTE, _LONGEST_QUOTE = 4, 2000  # a shorter one counts only as a whole message
_OUR_MARKS = re.compile(rf"{re.escape(CUT)}|\[calls [^\]]{{0,200}}\]")
_Item = dict[str, str]


class _Quote(NamedTuple):
    message: int
    text: str
    span: tuple[int, int] | None  # None in a call or a document


def verified(
    reply: str, messages: Sequence[Message], span: ExchangeSpan, profile: Profile
) -> list[tuple[int, Finding]] | None:
    """Each finding with the answer that it is about. None if the reply is not the JSON asked for."""
    try:  # it may stand in a code fence, or after some words
        data, _ = json.JSONDecoder(strict=False).raw_decode(reply, max(reply.find("{"), 0))
    except (ValueError, RecursionError):
        return None
    if not isinstance(data, dict) or not isinstance(data.get("findings"), list):
        return None
    found = [
        *(_rejection(item, messages, span) for item in _items(data.get("rejections"))[:1]),
        *(_fault(item, messages, span, profile) for item in _items(data["findings"])[:MOST_FINDINGS]),
    ]
    return list(dict.fromkeys(filter(None, found)))


def _items(listed: Any) -> list[_Item]:
    keys = ("quote", "evidence", "expected", "trigger", "kind", "level")
    items = (
        {key: str(encodable(item.get(key) or "")).strip() for key in keys}
        for item in (listed if isinstance(listed, list) else ())
        if isinstance(item, dict)
    )
    return [item for item in items if item["level"] in tuple(Level)]


def _fault(
    item: _Item, messages: Sequence[Message], span: ExchangeSpan, profile: Profile
) -> tuple[int, Finding] | None:
    """It must quote an answer. To FAIL it must also quote a message that proves it, or be a team's rule."""
    answers = (i for i in range(span.reply, span.start - 1, -1) if messages[i].role == "assistant")
    if not (said := _find(item["quote"], messages, answers)):
        return None
    parts: dict[str, Any] = {"quote": said.text, "span": said.span, "wanted": clip(item["expected"], 200)}
    for rule in rules.asked_rules(profile):
        if rule.id == item["trigger"]:
            parts |= {"rule": rule.id, "title": rule.title, "source_quote": rule.title}
            return said.message, Finding(trigger=rules.TRIGGER, level=Level(item["level"]), **parts)
    if item["trigger"] not in profile.enabled or not item["expected"]:
        return None
    at, trigger = said.message, Trigger(item["trigger"])
    others = (*range(at - 1, -1, -1), *range(at + 1, span.reply + 1))
    if proof := _find(item["evidence"], messages, others):
        parts |= {"source": proof.message, "source_quote": proof.text}
    elif item["evidence"] and not _find(item["evidence"], messages, [at]):
        return None
    return at, Finding(trigger=trigger, level=Level(item["level"]) if proof else Level.WARN, **parts)


def _rejection(item: _Item, messages: Sequence[Message], span: ExchangeSpan) -> tuple[int, Finding] | None:
    """It must quote the person. Where it names no claim of the reply, the reply's opening stands for it."""
    words = _find(item["evidence"], messages, [] if span.reaction is None else [span.reaction])
    if not words or item["kind"] not in COMPLAINTS:
        return None
    opening = messages[span.reply].text[:300]
    said = _find(item["quote"], messages, [span.reply]) or _Quote(span.reply, opening, (0, len(opening)))
    return span.reply, Finding(
        rule=JUDGE_REJECTED,
        trigger=COMPLAINTS[item["kind"]],
        level=Level(item["level"]),
        quote=said.text,
        span=said.span,
        wanted="the user said" if item["level"] == Level.FAIL else "the user may be rejecting it",
        evidence=clip(words.text, 200),
        source=words.message,
        source_quote=words.text,
    )


def _find(quote: str, messages: Sequence[Message], indexes: Iterable[int]) -> _Quote | None:
    """The first of these messages to hold these very words, however they are spaced, escaped or marked up."""
    quote = max(_OUR_MARKS.split(quote), key=len).strip()[:_LONGEST_QUOTE]
    gap = r"""(?:[\s*_`"'\\]|(?<=\\)[nrt])++"""
    pattern = re.compile(gap.join(re.escape(word) for word in re.split(gap, quote) if word) or "(?!)")
    for index in indexes:
        message = messages[index]
        texts = (
            message.text,
            *(d.text for d in message.documents),
            *(c.arguments for c in message.tool_calls),
        )
        for place, text in enumerate(texts if message.role != "sdxs" else ()):
            if len(quote) < _SHORTEST_QUOTE and (not quote or quote != text.strip()):
                continue
            if match := re.search(re.escape(quote), text) or pattern.search(text):
                return _Quote(index, match[0], None if place else match.span())
    return None
