"""A session that is being written a message at a time."""

from sdxs.errors import InputError, NotFound
from sdxs.identity import storable
from sdxs.masking import masked
from sdxs.monitor import Monitor
from sdxs.protocol.events import Action, Event
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment
from sdxs.protocol.terms import State
from sdxs.store.engine import now
from sdxs.store.writer import UnitOfWork, Writer


class LiveSession:
    """It is stored with its first message. What `append` and `apply` return is committed."""

    def __init__(self, writer: Writer, id: str, details: dict[str, object]) -> None:
        self.id = storable(id)
        self._writer = writer
        self._details = {name: masked(value) for name, value in details.items()}

    @property
    def monitor(self) -> Monitor:
        """As the session stands now, whoever changed it. To be read only."""
        return self._writer.peek(self.id).monitor

    def append(self, *messages: Message) -> Assessment:
        timed = [m if m.time else m.model_copy(update={"time": now()}) for m in masked(messages)]

        def plan(work: UnitOfWork) -> Assessment:
            draft = work.draft(self.id, **self._details)
            draft.append(timed)
            return draft.monitor.latest

        return self._writer.write(plan) if timed else self.monitor.latest

    def apply(self, *events: Event) -> Assessment:
        timed = [
            e.model_copy(update={"time": now()}) if isinstance(e, Action) and not e.time else e
            for e in masked(events)
        ]

        def plan(work: UnitOfWork) -> Assessment:
            if not work.heads([self.id]):
                raise NotFound(f"there is no session {self.id!r}")
            draft = work.draft(self.id)
            draft.apply(timed)
            if any(event.kind == "done" for event in timed) and draft.monitor.latest.blocked:
                state = draft.monitor.state
                reason = "its last answer is incomplete" if state is State.STABLE else f"it is in {state}"
                raise InputError(f"the session cannot be marked done while {reason}")
            return draft.monitor.latest

        return self._writer.write(plan)
