"""Stored sessions under another profile: a back-test that changes nothing, and a re-check that does."""

from collections.abc import Callable, Iterator
from functools import partial

from sdxs import parallel
from sdxs.chat.review import cascade, reviews
from sdxs.checks.tiers import Cascade
from sdxs.monitor import assess
from sdxs.protocol.events import Action, Review
from sdxs.protocol.profile import Profile
from sdxs.protocol.record import Record
from sdxs.protocol.results import Assessment, Finding, Incident
from sdxs.store import Filter, Session, Store
from sdxs.store.annotations import labels
from sdxs.store.draft import Change, Draft
from sdxs.store.writer import Work

Progress = Callable[[float], object]
_LISTED = 200


class Shift(Record):
    """An incident that only one of the two profiles raises."""

    session_id: str
    index: int
    incident_id: str
    finding: Finding
    real: bool | None  # by the operators' verdict, if there is one


class Score(Record):
    """Counted against the operators' verdicts."""

    incidents: int = 0
    caught: int = 0
    missed: int = 0
    false_alarms: int = 0

    @property
    def precision(self) -> float | None:
        return self.caught / (self.caught + self.false_alarms) if self.caught + self.false_alarms else None

    @property
    def recall(self) -> float | None:
        return self.caught / (self.caught + self.missed) if self.caught + self.missed else None

    def __add__(self, other: "Score") -> "Score":
        return Score(**{name: count + getattr(other, name) for name, count in self})


class BackTest(Record):
    sessions: int = 0
    before: Score = Score()
    after: Score = Score()
    gained: int = 0
    lost: int = 0
    some_gained: tuple[Shift, ...] = ()  # those with a verdict come first
    some_lost: tuple[Shift, ...] = ()
    tier_errors: tuple[str, ...] = ()

    def __add__(self, other: "BackTest") -> "BackTest":
        sums = {name: value + getattr(other, name) for name, value in self}
        for name in ("some_gained", "some_lost"):
            sums[name] = tuple(sorted(sums[name], key=lambda shift: shift.real is None)[:_LISTED])
        return self.model_copy(update=sums | {"tier_errors": tuple(dict.fromkeys(sums["tier_errors"]))})


def _score(session: Session, answers: list[Assessment], incidents: list[Incident]) -> Score:
    hits = [
        (label.fail, label.flagged(a for a in answers if label.turn in (None, a.index)))
        for label in labels(session)
    ]
    return Score(
        incidents=len(incidents),
        caught=hits.count((True, True)),
        missed=hits.count((True, False)),
        false_alarms=hits.count((False, True)),
    )


def _only(session: Session, these: list[Incident], others: list[Incident]) -> tuple[Shift, ...]:
    real, ids = {label.turn: label.fail for label in labels(session)}, {incident.id for incident in others}
    return tuple(
        Shift(
            session_id=session.head.id,
            index=incident.opened_at,
            incident_id=incident.id,
            finding=incident.finding,
            real=real.get(incident.opened_at),
        )
        for incident in these
        if incident.id not in ids
    )


def _compare(profile: Profile, tiers: Cascade | None, session: Session) -> BackTest:
    """Dismissals are left out on both sides, since a false alarm is what is being counted."""
    actions = [
        event
        for event in session.events
        if isinstance(event, Action) and event.kind != "dismiss"
        if event.index < len(session.messages) and session.messages[event.index].role == "assistant"
    ]
    monitor = assess(session.messages, profile, session.head.id, actions)
    found: list[Review] = [review for some in reviews(monitor, tiers) for review in some] if tiers else []
    if found:
        monitor.apply(*found)
    before = [incident for incident in session.incidents if incident.outcome != "superseded"]
    gained, lost = _only(session, monitor.incidents, before), _only(session, before, monitor.incidents)
    return BackTest(
        sessions=1,
        before=_score(session, session.answers, before),
        after=_score(session, monitor.answers, monitor.incidents),
        gained=len(gained),
        lost=len(lost),
        some_gained=gained,
        some_lost=lost,
        tier_errors=tuple(f"{review.tier}: {review.error}" for review in found if review.error),
    )


def _batches(store: Store, filter: Filter, progress: Progress | None) -> Iterator[tuple[list[Session], int]]:
    ids, done = store.lists.ids(filter), 0
    for batch in store.lists.walk(ids):
        yield batch, sum(len(message.text) + 200 for session in batch for message in session.messages)
        done += len(batch)
        if progress:
            progress(done / len(ids))


def compare(
    store: Store, profile: Profile, filter: Filter | None = None, progress: Progress | None = None
) -> BackTest:
    """The stored assessments against what `profile` makes of the same sessions, its model tiers included."""
    tiers = cascade(profile) if len(profile.sdxs.tiers) > 1 else None
    total = BackTest()
    for batch, chars in _batches(store, filter or Filter(), progress):
        total += sum(
            parallel.apply(partial(_compare, profile, tiers), batch, 0 if tiers else chars), BackTest()
        )
    return total


def _recheck(profile: Profile, session: Session) -> Change:
    return Draft(session, profile).recheck()


def _write(profile: Profile, changes: list[Change], work: Work) -> None:
    heads = work.heads(change.head.id for change in changes)
    for change in changes:
        if head := heads.get(change.head.id):
            fresh = change.base == head.revision
            work.ready[head.id] = change if fresh else _recheck(profile, work.session(head))


def recheck(store: Store, progress: Progress | None = None) -> int:
    """Assess every session again under the active profile. Annotations and links stay. Gives their number."""
    profile, count = store.profiles.active(), 0
    for batch, chars in _batches(store, Filter(), progress):
        changes = parallel.apply(partial(_recheck, profile), batch, chars)
        store.writer.write(partial(_write, profile, changes))
        count += len(batch)
    return count
