"""A session as one line for each exchange: the request, the claim and the reaction, with what rework cost."""

import re
from collections import Counter
from dataclasses import dataclass

import streamlit as st
from markupsafe import Markup

from sdxs.chat import rework
from sdxs.checks.analysis.hindsight.features import cues
from sdxs.checks.analysis.text import Passage
from sdxs.protocol.exchanges import spans_of
from sdxs.protocol.messages import Message, ToolCall
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.speakers import own_words
from sdxs.protocol.story import Exchange, fresh_starts, opening, story
from sdxs.store import StoredSession
from sdxs.ui.render import render
from sdxs.ui.transcript import window

_LINES = 200  # drawn at once
_READ = 600  # characters of a message
_LIST_ITEM = re.compile(r"[-*+] |\d+[.)] ")


@dataclass(frozen=True)
class Line:
    exchange: Exchange
    asked_at: int
    request: str
    claim: str
    reaction: str
    faults: list[tuple[Assessment, Finding]]
    calls: list[tuple[int, ToolCall]]
    errors: int
    rework: bool
    fresh_start: Assessment | None  # the answer after which one was due
    noted: bool

    @property
    def tools(self) -> list[tuple[str, int]]:
        return Counter(call.name for _, call in self.calls).most_common(3)


def lines(session: StoredSession, profile: Profile, current: int, stretch: range | None) -> Markup:
    """A click picks a message's index."""
    exchanges = _exchanges(session, profile)
    if stretch:
        exchanges = [
            one for one in exchanges if one.span.reply >= stretch.start and one.span.start < stretch.stop
        ]
    place = next((n for n, one in enumerate(exchanges) if current <= _end(one)), len(exchanges) - 1)
    shown = window(len(exchanges), place, _LINES)
    due = fresh_starts(session.answers, profile)
    noted = {note.index for note in session.annotations}
    drawn = [_line(session.messages, exchanges[n], due, noted) for n in shown]
    return render("story.story", drawn, place - shown.start, shown.start, len(exchanges) - shown.stop)


def cost(session: StoredSession, profile: Profile) -> Markup:
    """Pricing every answer takes a moment, so it is done once for each state of the session."""
    stamp = (session.head.id, session.head.revision)
    if st.session_state.get("priced", (None,))[0] != stamp:
        told = session.messages, _exchanges(session, profile)
        again = rework.rework(*told)
        html = render("story.cost", again, rework.all_work(*told)) if again.stretches else Markup()
        st.session_state["priced"] = (stamp, html)
    return Markup(st.session_state["priced"][1])


def _exchanges(session: StoredSession, profile: Profile) -> list[Exchange]:
    return story(spans_of(session.messages, profile).answered, session.answers)


def _end(exchange: Exchange) -> int:
    """A rejection belongs to the line of the answer that it rejects."""
    return (exchange.rejected and exchange.span.reaction) or exchange.span.reply


def _line(messages: list[Message], exchange: Exchange, due: list[Assessment], noted: set[int | None]) -> Line:
    span, faults = exchange.span, exchange.faults
    own = range(span.start, span.reply + 1)
    asked_at = opening(messages, span)
    words = (messages[i].text for i in reversed(own) if messages[i].role == "assistant")
    reaction = _words(messages[span.reaction]) if span.reaction is not None else ""
    finding = faults[0][1] if faults else None
    if finding and finding.in_hindsight and not finding.admitted:
        reaction = finding.source_quote
    if finding and not _is_stray_item(finding):
        claim = finding.quote
    else:
        claim = _claim(next(filter(str.strip, words), ""))
    return Line(
        exchange=exchange,
        asked_at=asked_at,
        request=_words(messages[asked_at]) if messages[asked_at].role != "assistant" else "",
        claim=claim,
        reaction=reaction,
        faults=faults,
        calls=[(index, call) for index in own for call in messages[index].tool_calls],
        errors=sum(bool(messages[index].is_error) for index in own),
        rework=rework.is_rework(messages, exchange),
        fresh_start=next((answer for answer in due if answer.index in own), None),
        noted=not noted.isdisjoint(own),
    )


def _is_stray_item(finding: Finding) -> bool:
    """One item of a rejected list says little without the rest."""
    return finding.in_hindsight and bool(_LIST_ITEM.match(finding.quote))


def _words(message: Message) -> str:
    attached = ", ".join(document.name or "a document" for document in message.documents)
    return own_words(message).strip()[:_READ] or attached


def _claim(answer: str) -> str:
    """From the first sentence that reports success, or else from the beginning."""
    text = answer.strip()[: 2 * _READ]
    start = next((one.start for one in Passage(text).sentences if cues("claims", one)), 0)
    return text[start : start + _READ]
