"""One incident, told from its session: for its page, for a report and for a ticket."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from markupsafe import Markup

from sdxs.chat.brief import brief
from sdxs.errors import NotFound
from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import DEFAULT, Profile
from sdxs.protocol.results import Assessment, Incident
from sdxs.protocol.story import fresh_starts
from sdxs.store import StoredSession
from sdxs.store.sessions import latest
from sdxs.store.triage import on_incident, triage, verdicts
from sdxs.ui import markup, privacy, words
from sdxs.ui.evidence import evidence
from sdxs.ui.render import render, stylesheet
from sdxs.ui.timeline import timeline
from sdxs.ui.transcript import transcript, window

_SHOWN_ATTEMPTS = 6
_REPORT_MESSAGES = 300


@dataclass(frozen=True)
class Attempt:
    title: str
    answer: Assessment
    text: Markup
    sent: list[Message]  # since the attempt before it, or its whole context after a reset
    fresh: bool
    tokens: int
    chosen: bool


def answer_at(session: StoredSession, index: int) -> Assessment:
    """Where the session stood at a message: the assessment of the latest answer up to it."""
    return next((answer for answer in reversed(session.answers) if answer.index <= index), Assessment())


def as_known(session: StoredSession, index: int) -> StoredSession:
    """With the answers up to a message as they were known then: one turns red when its rejection arrives."""
    return replace(session, answers=[a.as_of(index) if a.index <= index else a for a in session.answers])


def session_timeline(session: StoredSession, current: int, profile: Profile = DEFAULT, **zoom: Any) -> Markup:
    due = [answer.index for answer in fresh_starts(session.answers, profile)]
    noted = {note.index for note in session.annotations if note.index is not None}
    return timeline(session.answers, session.messages, current=current, noted=noted, due=due, **zoom)


def session_transcript(session: StoredSession, current: int, **options: Any) -> Markup:
    notes = [note for note in session.annotations if note.target == "message"]
    return transcript(session.messages, session.answers, current=current, notes=notes, **options)


class IncidentReport:
    def __init__(self, session: StoredSession, incident_id: str) -> None:
        self.session = session
        for incident in session.incidents:
            if incident.id == incident_id:
                self.incident: Incident = incident
                return
        raise NotFound(f"there is no incident {incident_id[:100]!r}")

    def masked(self) -> "IncidentReport":
        return IncidentReport(privacy.mask_session(self.session), self.incident.id)

    @cached_property
    def notes(self) -> list[Annotation]:
        return latest(on_incident(self.session.history, self.incident.id))

    @cached_property
    def triage(self) -> dict[str, Any]:
        return triage(self.session.head.id, self.incident.id, self.session.history)

    @property
    def verdicts(self) -> dict[str, str]:
        return verdicts(on_incident(self.session.history, self.incident.id))

    @property
    def opening(self) -> Message:
        return next(iter(self.session.messages[self.incident.opened_at :]), Message(role="assistant"))

    @property
    def latest(self) -> Assessment:
        """The incident's last answer so far."""
        own = (answer for answer in reversed(self.session.answers) if answer.incident_id == self.incident.id)
        return next(own, None) or answer_at(self.session, self.incident.opened_at)

    @property
    def guided(self) -> bool:
        """Whether SDX-S sent a recovery step, as against watching what the conversation did by itself."""
        during = self.session.messages[self.incident.opened_at : max(self.incident.attempts, default=0)]
        return any(message.role == "sdxs" for message in during)

    def evidence(self) -> Markup:
        return evidence(self.incident.finding, self.session.messages, self.incident.opened_at)

    def brief(self) -> str:
        return brief(self.session.messages, self.session.answers, self.incident)

    def attempts(self) -> list[Attempt]:
        """The answer that failed, and each one that ended a recovery cycle."""
        incident, messages = self.incident, self.session.messages
        ends = [i for i in (incident.opened_at, *incident.attempts) if i < len(messages)]
        chosen = [
            event.index for event in self.session.events if event.kind == "choose" and event.index in ends
        ]
        noun, attempts = "Attempt" if self.guided else "Later answer", []
        for number, index in enumerate(ends):
            since = messages[ends[number - 1] + 1 : index] if number else []
            sent = [] if number else messages[:index][-1:]
            for message in since:
                sent = list(message.context) or [*sent, message]
            answer, said = answer_at(self.session, index), messages[index]
            text = said.text or "\n".join(f"{call.name} {call.arguments}" for call in said.tool_calls)
            marks = [
                m for f in answer.findings if f.fails for m in markup.locate(text, f.quote, "fail", f.span)
            ]
            attempts.append(
                Attempt(
                    title=f"{noun} {number}" if number else "The answer that failed",
                    answer=answer,
                    text=markup.prose(text, marks, 2_000),
                    sent=sent,
                    fresh=any(message.context for message in since),
                    tokens=sum((m.input_tokens or 0) + (m.output_tokens or 0) for m in (*since, said)),
                    chosen=index in chosen[-1:],
                )
            )
        return attempts[:1] + attempts[1:][1 - _SHOWN_ATTEMPTS :]

    def html(self, url: str = "") -> str:
        """One HTML file that needs nothing else, and runs no script."""
        session, opened = self.session, self.incident.opened_at
        shown = {*window(len(session.messages), opened, _REPORT_MESSAGES), self.incident.finding.source}
        indexes = sorted(index for index in shown if index is not None and index < len(session.messages))
        return str(
            render(
                "report.document",
                self,
                url,
                style=Markup(stylesheet()),
                timeline=session_timeline(session, opened),
                transcript=session_transcript(session, opened, shown=indexes),
                opening=answer_at(session, opened),
            )
        )

    def markdown(self, url: str = "") -> str:
        """For a ticket. Conversation text goes into code, where no tracker makes links or images of it."""
        incident, head = self.incident, self.session.head
        outcome, meaning = words.OUTCOME[incident.outcome]
        verdict = words.VERDICT.get(self.triage["verdict"], "none yet").lower()
        lines = [
            f"## {incident.finding.headline}",
            "",
            f"- **Session:** {_code(head.title or head.id)}"
            + (f" ({_code(head.label)})" if head.label else ""),
            f"- **Model:** {_code(self.opening.model or head.model or 'unknown')}",
            f"- **Cause:** {incident.cause} (`{incident.finding.trigger}`)",
            f"- **Outcome:** {outcome}. {meaning}",
            f"- **Status:** {self.triage['status']}; verdict: {verdict}",
            *([f"- **Link:** {url}"] if url else []),
            "",
            f"The assistant said, in message {incident.opened_at}:",
            _block(incident.finding.quote),
            "What came next:" if incident.finding.in_hindsight else "The evidence against it:",
            _block(incident.finding.expected),
        ]
        for note in self.notes:
            lines += [f"{_code(note.author)} wrote:", _block(note.comment)] if note.comment else []
        return "\n".join(lines)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    text, fence = " ".join(text.split()), _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _block(text: str) -> str:
    text = markup.shorten(text, 4_000)
    return f"\n{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}\n"
