"""Message in, assessment out. Every way into SDX-S ends here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from sdxs import limits
from sdxs.checks.reader import Reader
from sdxs.errors import InputError, TooLarge
from sdxs.protocol.course import Course
from sdxs.protocol.events import Action, Event
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.results import AnchorItem, Assessment, Incident
from sdxs.protocol.terms import State
from sdxs.wire import read_message


class Monitor:
    """Follows one conversation. It does no I/O, reads no clock, and never re-reads a message."""

    def __init__(
        self,
        profile: Profile | dict[str, Any] | str | PathLike[str] | None = None,
        *,
        session_id: str = "",
    ) -> None:
        self.profile = Profile.load(profile)
        self.session_id = session_id
        self.messages: list[Message] = []
        self.answers: list[Assessment] = []
        self.events: list[Event] = []
        self._reader = Reader(self.profile)
        self.actions = self._reader.actions  # which tool ran, and how it ended
        self._readings: dict[int, Reading] = {}
        self._course = Course(self.profile, session_id)

    def observe(self, message: Message | Mapping[str, Any] | object) -> Assessment:
        """Take the next message, in OpenAI's or Anthropic's style, as a dictionary or an SDK object.

        Returns its assessment if it is an answer, and otherwise that of the latest answer.
        """
        for part in [message] if isinstance(message, Message) else read_message(message):
            index = len(self.messages)
            if index >= limits.SESSION_MESSAGES:
                raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
            if len(part.text) > limits.MESSAGE_CHARS:
                raise TooLarge(f"message {index} is over {limits.MESSAGE_CHARS:,} characters long")
            self.messages.append(part)
            if reading := self._reader.read(index, part):
                self._readings[index] = reading
                self.answers.append(self._course.advance(reading))
        return self.latest

    def apply(self, *events: Event) -> Assessment:
        """Take operators' actions or tiers' reviews, and derive every state again."""
        for event in events:
            if event.index not in self._readings:
                raise InputError(f"message {event.index} is not an answer")
        self.events += events
        about: dict[int, list[Event]] = {}
        for event in self.events:
            about.setdefault(event.index, []).append(event)
        anchor = self._reader.anchor()
        for index in about:  # a late finding can open an incident where the rules froze no anchor
            if not (reading := self._readings[index]).anchor:
                earlier = tuple(item for item in anchor if (item.source or 0) < index)
                self._readings[index] = replace(reading, anchor=earlier)
        self._course = Course(self.profile, self.session_id)
        self.answers = [self._course.advance(r, about.get(index, ())) for index, r in self._readings.items()]
        return self.latest

    @property
    def latest(self) -> Assessment:
        return self.answers[-1] if self.answers else Assessment(profile_version=self.profile.version)

    @property
    def state(self) -> State:
        return self.latest.state

    @property
    def incidents(self) -> list[Incident]:
        return list(self._course.incidents.values())

    @property
    def anchor(self) -> tuple[AnchorItem, ...]:
        """The task as it stands: the user's words, or an operator's edit until the user speaks again."""
        for event in reversed(self.events):
            if isinstance(event, Action) and event.kind == "anchor":
                if all(message.role != "user" for message in self.messages[event.index :]):
                    return event.anchor
                added = tuple(item for item in event.anchor if item.source is None)
                return tuple(dict.fromkeys((*self._reader.anchor(), *added)))
        return self._reader.anchor()

    def report(self) -> dict[str, Any]:
        """The session as `sdxs check --json` prints it."""
        return report(self.session_id, self.answers, self.incidents)


def assess(
    messages: Iterable[Message],
    profile: Profile | None = None,
    session_id: str = "",
    events: Iterable[Event] = (),
) -> Monitor:
    """A monitor that has seen a whole session."""
    monitor = Monitor(profile, session_id=session_id)
    for message in messages:
        monitor.observe(message)
    if events := list(events):
        monitor.apply(*events)
    return monitor


def report(session_id: str, answers: list[Assessment], incidents: list[Incident]) -> dict[str, Any]:
    return {
        "id": session_id,
        "state": (answers[-1].state if answers else State.STABLE).value,
        "answers": [answer.model_dump(mode="json", exclude={"claims"}) for answer in answers],
        "incidents": [incident.model_dump(mode="json") for incident in incidents],
    }
