"""Message in, assessment out. Every way into SDX-S ends here."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from sdxs import limits, oracles
from sdxs.checks import catalog
from sdxs.checks.analysis.text import clip
from sdxs.checks.engine import REVISABLE, RuleEngine
from sdxs.checks.rule import Rule
from sdxs.errors import InputError, TooLarge
from sdxs.protocol.events import Action, Event
from sdxs.protocol.exchanges import ExchangeSpans
from sdxs.protocol.incident_tracker import IncidentTracker
from sdxs.protocol.lights import dismissed_by
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.results import AnchorItem, Assessment, Finding, Incident
from sdxs.protocol.speakers import is_typed
from sdxs.protocol.terms import State
from sdxs.wire import read_message


class Monitor:
    """Follows one conversation. It does no I/O, reads no clock, and never re-reads a message."""

    def __init__(
        self,
        profile: Profile | dict[str, Any] | str | PathLike[str] | None = None,
        *,
        session_id: str = "",
        rules: Iterable[Rule] = (),
    ) -> None:
        """`rules` run beside the built-in ones, and those of installed packages and of `SDXS_RULES`."""
        self.profile, self.rules = Profile.load(profile), tuple(rules)
        if not isinstance(profile, Profile):
            catalog.refuse_typos(self.profile, self.rules)
        self.session_id = session_id
        self.messages: list[Message] = []
        self.answers: list[Assessment] = []
        self.events: list[Event] = []
        self.spans = ExchangeSpans(self.profile)
        self.exchanges = self.spans.replied
        self._engine = RuleEngine(self.profile, self.rules, oracles.asker(self.profile))
        self.actions = self._engine.session.log  # which tool ran, and how it ended
        self._readings: dict[int, Reading] = {}
        self._about: dict[int, list[Event]] = {}
        self._misread: dict[str, str] = {}  # instructions that an operator dismissed, and who did
        self._known: dict[str, Incident] = {}
        self._edits: list[Action] = []  # of the anchor
        self._tracker = self._new_tracker()
        self._before: deque[IncidentTracker] = deque(maxlen=REVISABLE)  # before each of the last answers

    def observe(self, message: Message | Mapping[str, Any] | object) -> Assessment:
        """Take the next message, in OpenAI's or Anthropic's style, as a dictionary or an SDK object.

        Returns its assessment if it is an answer, and otherwise that of the latest answer, which a
        tool's result or the user's rejection may just have changed.
        """
        for part in [message] if isinstance(message, Message) else read_message(message):
            index = len(self.messages)
            if index >= limits.SESSION_MESSAGES:
                raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
            if len(part.text) > limits.MESSAGE_CHARS:
                raise TooLarge(f"message {index} is over {limits.MESSAGE_CHARS:,} characters long")
            self.messages.append(part)
            self.spans.note(index, part)
            revised, reading = self._engine.read(index, part)
            if revised:
                self._retake(revised)
            if reading:
                self._readings[index] = reading
                self._take(reading)
        return self.latest

    def _new_tracker(self) -> IncidentTracker:
        return IncidentTracker(self.profile, self.session_id, self._misread, self._known.values())

    def _take(self, reading: Reading) -> None:
        if reading.anchor and (edits := [edit for edit in self._edits if edit.index < reading.index]):
            reading = replace(reading, anchor=_edited(reading.anchor, edits[-1]))
        self._before.append(self._tracker.fork())
        self.answers.append(self._tracker.advance(reading, self._about.get(reading.index, ())))

    def _retake(self, revised: Reading) -> None:
        """Derive the states again from a recent answer, of which more is now known."""
        indexes: list[int] = []
        while revised.index not in indexes:
            indexes.append(self.answers.pop().index)
            self._tracker = self._before.pop()
        for index in reversed(indexes):
            self._take(self._readings[index])

    def apply(self, *events: Event) -> Assessment:
        """Take operators' actions or tiers' reviews, and derive every state again."""
        for event in events:
            if event.index not in self._readings:
                raise InputError(f"message {event.index} is not an answer")
        self.events += events
        for event in events:
            if not (isinstance(event, Action) and event.instruction):
                self._about.setdefault(event.index, []).append(event)
            elif event.kind == "dismiss":
                self._misread[event.instruction] = event.author
            else:
                self._misread.pop(event.instruction, None)
            reading = self._readings[event.index]  # a late finding can open an incident that has no anchor
            reading.anchor = reading.anchor or self._engine.session.anchor(before=event.index)
        self._edits += [event for event in events if isinstance(event, Action) and event.kind == "anchor"]
        self._tracker, self.answers = self._new_tracker(), []
        for reading in self._readings.values():
            self._take(reading)
        return self.latest

    def dismissed_by(self, index: int, finding: Finding) -> str | None:
        """Who dismissed such a finding of that answer, whether or not a check still makes it."""
        return dismissed_by(finding, self._about.get(index, ()), self._misread)

    @property
    def latest(self) -> Assessment:
        """Where the session stands."""
        return (
            self.answers[-1].afterwards if self.answers else Assessment(profile_version=self.profile.version)
        )

    @property
    def state(self) -> State:
        return self.latest.state

    @property
    def incidents(self) -> list[Incident]:
        return list(self._tracker.incidents.values())

    @property
    def anchor(self) -> tuple[AnchorItem, ...]:
        """The task as it stands: the user's words, with an operator's edits."""
        misread = {clip(text, 100) for text in self._misread}
        read = tuple(
            item
            for item in self._engine.session.anchor()
            if item.kind == "goal" or clip(item.text, 100) not in misread
        )
        if self._edits and not any(map(is_typed, self.messages[self._edits[-1].index :])):
            return self._edits[-1].anchor
        return _edited(read, self._edits[-1]) if self._edits else read

    def report(self) -> dict[str, Any]:
        """The session as `sdxs check --json` prints it."""
        return report(self.session_id, self.answers, self.incidents)


def _edited(read: tuple[AnchorItem, ...], edit: Action) -> tuple[AnchorItem, ...]:
    """What the operator wrote or kept, less what the user has replaced since, and then the user's news."""
    kept = (item for item in edit.anchor if item.source is None or item in read)
    return (*kept, *(item for item in read if (item.source or 0) > edit.index and item not in edit.anchor))


def assess(
    messages: Iterable[Message],
    profile: Profile | None = None,
    session_id: str = "",
    events: Iterable[Event] = (),
    known: dict[str, Incident] | None = None,
    rules: Iterable[Rule] = (),
) -> Monitor:
    """A monitor that has seen a whole session. The incidents in `known`, which may grow, keep their ids."""
    monitor = Monitor(profile, session_id=session_id, rules=rules)
    if known is not None:
        monitor._known = known
        monitor._tracker = monitor._new_tracker()
    for message in messages:
        monitor.observe(message)
    if events := list(events):
        monitor.apply(*events)
    return monitor


def report(session_id: str, answers: list[Assessment], incidents: list[Incident]) -> dict[str, Any]:
    return {
        "id": session_id,
        "state": (answers[-1].afterwards.state if answers else State.STABLE).value,
        "answers": [answer.model_dump(mode="json", exclude={"claims", "earlier"}) for answer in answers],
        "incidents": [incident.model_dump(mode="json") for incident in incidents],
    }
