"""Stored sessions under another profile: a back-test that changes nothing, and a re-check that does."""

from collections.abc import Callable, Iterator
from functools import partial

from pydantic import Field

from sdxs import parallel
from sdxs.chat.review import Tiers
from sdxs.judge.rules import TRIGGER, JudgeRule, asked_rules
from sdxs.monitor import Monitor, assess
from sdxs.protocol.events import Action, Event
from sdxs.protocol.profile import Profile
from sdxs.protocol.record import Record
from sdxs.protocol.results import Assessment, Finding, Incident
from sdxs.protocol.terms import Tier
from sdxs.server.judge_queue import judge_for
from sdxs.store import Filter, Store, StoredSession
from sdxs.store.draft import Change, Draft
from sdxs.store.triage import labels
from sdxs.store.writer import UnitOfWork

Progress = Callable[[float], object]
_LISTED = 200
_FEW = 8


class ChangedIncident(Record):
    """An incident that only one of the two profiles raises."""

    session_id: str
    index: int
    incident_id: str
    finding: Finding
    real: bool | None  # by the operators' verdict, if there is one


class VerdictCounts(Record):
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

    def __add__(self, other: "VerdictCounts") -> "VerdictCounts":
        return VerdictCounts(**{name: count + getattr(other, name) for name, count in self})


class BackTest(Record):
    sessions: int = 0
    before: VerdictCounts = VerdictCounts()
    after: VerdictCounts = VerdictCounts()
    gained: int = 0
    lost: int = 0
    some_gained: tuple[ChangedIncident, ...] = ()  # those with a verdict come first
    some_lost: tuple[ChangedIncident, ...] = ()
    tier_errors: tuple[str, ...] = ()
    plain_rules: dict[str, VerdictCounts] = Field(default_factory=dict)  # by each rule's words

    def __add__(self, other: "BackTest") -> "BackTest":
        sums = {name: value + getattr(other, name) for name, value in self if name != "plain_rules"}
        sums["plain_rules"] = {
            rule: sum((one.plain_rules.get(rule, VerdictCounts()) for one in (self, other)), VerdictCounts())
            for rule in self.plain_rules | other.plain_rules
        }
        for name in ("some_gained", "some_lost"):
            sums[name] = tuple(sorted(sums[name], key=lambda shift: shift.real is None)[:_LISTED])
        return self.model_copy(update=sums | {"tier_errors": tuple(dict.fromkeys(sums["tier_errors"]))})


def _score(session: StoredSession, answers: list[Assessment], incidents: list[Incident]) -> VerdictCounts:
    hits = [
        (label.fail, label.flagged(a for a in answers if label.turn in (None, a.index)))
        for label in labels(session)
    ]
    return VerdictCounts(
        incidents=len(incidents),
        caught=hits.count((True, True)),
        missed=hits.count((True, False)),
        false_alarms=hits.count((False, True)),
    )


def _only(
    session: StoredSession, these: list[Incident], others: list[Incident]
) -> tuple[ChangedIncident, ...]:
    real = {(label.turn, label.dimension): label.fail for label in labels(session)}
    places = {incident.opened_at for incident in others}
    return tuple(
        ChangedIncident(
            session_id=session.head.id,
            index=incident.opened_at,
            incident_id=incident.id,
            finding=incident.finding,
            real=real.get(
                (incident.opened_at, incident.finding.dimension), real.get((incident.opened_at, "ANY"))
            ),
        )
        for incident in these
        if incident.opened_at not in places
    )


def _replayed(profile: Profile, session: StoredSession, rereading: bool = False) -> Monitor:
    """Dismissals are left out, since a false alarm is what is being counted. The judge's reviews stay."""
    events = [
        event
        for event in _undismissed(session)
        if isinstance(event, Action) or (event.tier is Tier.JUDGE and not rereading)
    ]
    return assess(session.messages, profile, session.head.id, events, {i.id: i for i in session.incidents})


def _undismissed(session: StoredSession) -> list[Event]:
    answers = {answer.index for answer in session.answers}
    return [event for event in session.events if event.kind != "dismiss" and event.index in answers]


def _compare(stored: tuple[StoredSession, Profile], monitor: Monitor) -> BackTest:
    session, own = stored
    judged, before = session.answers, [one for one in session.incidents if one.outcome != "superseded"]
    if any(event.kind == "dismiss" for event in session.events):  # what was dismissed may be found no longer
        known = {one.id: one for one in session.incidents}
        undismissed = assess(session.messages, own, session.head.id, _undismissed(session), known)
        judged, before = undismissed.answers, undismissed.incidents
    gained, lost = _only(session, monitor.incidents, before), _only(session, before, monitor.incidents)
    return BackTest(
        sessions=1,
        before=_score(session, judged, before),
        after=_score(session, monitor.answers, monitor.incidents),
        gained=len(gained),
        lost=len(lost),
        some_gained=gained,
        some_lost=lost,
        plain_rules={rule.title: _breaches(session, monitor, rule.id) for rule in _asked(monitor.profile)},
    )


def _asked(profile: Profile) -> list[JudgeRule]:
    return asked_rules(profile) if profile.has_judge else []


def _breaches(session: StoredSession, monitor: Monitor, rule: str) -> VerdictCounts:
    places = {a.index for a in monitor.answers if any(f.fails and f.rule == rule for f in a.findings)}
    about = (label for label in labels(session) if label.dimension in ("ANY", TRIGGER.dimension))
    real = [label.fail for label in about if label.turn in places]
    return VerdictCounts(incidents=len(places), caught=real.count(True), false_alarms=real.count(False))


def _by_rules(profile: Profile, stored: tuple[StoredSession, Profile]) -> BackTest:
    return _compare(stored, _replayed(profile, stored[0]))


def asks_judge(active: Profile, draft: Profile) -> bool:
    """Whether the draft's judge is another one, or has more to look for. If not, its stored reviews serve."""

    def brief(profile: Profile) -> set[object]:
        if not (profile.has_judge and (judge := profile.sdxs.judge)):
            return set()
        return {(judge.provider, judge.model, judge.address), *profile.enabled, *asked_rules(profile)}

    return bool(brief(draft) - brief(active))


def _batches(
    store: Store, filter: Filter, progress: Progress | None, few: bool = False
) -> Iterator[tuple[list[StoredSession], int]]:
    """With `few`, they are small enough for the progress to move while the judge reads them."""
    ids, done = store.lists.ids(filter), 0
    runs = [ids[at : at + _FEW] for at in range(0, len(ids), _FEW)] if few else [ids]
    for batch in (batch for run in runs for batch in store.lists.walk(run)):
        yield batch, sum(len(message.text) + 200 for session in batch for message in session.messages)
        done += len(batch)
        if progress:
            progress(done / len(ids))


def compare(
    store: Store, profile: Profile, filter: Filter | None = None, progress: Progress | None = None
) -> BackTest:
    """The stored assessments against what `profile` makes of the same sessions, its model tiers included."""
    tiers, total = Tiers(profile), BackTest()
    tiers.judge = judge_for(store, profile) if asks_judge(store.profiles.active(), profile) else None
    for batch, chars in _batches(store, filter or Filter(), progress, few=bool(tiers.judge)):
        owns = {
            version: store.profiles.get(version) for version in {one.head.profile_version for one in batch}
        }
        stored = [(session, owns[session.head.profile_version]) for session in batch]
        if tiers.judge or profile.has_cascade:
            monitors = [_replayed(profile, session, rereading=bool(tiers.judge)) for session in batch]
            errors = tuple(f"{one.tier}: {one.error}" for one in tiers.run(monitors) if one.error)
            total += sum(map(_compare, stored, monitors), BackTest(tier_errors=errors))
        else:
            total += sum(parallel.apply(partial(_by_rules, profile), stored, chars), BackTest())
    return total


def _recheck(profile: Profile, session: StoredSession) -> Change:
    return Draft(session, profile).recheck()


def _write(profile: Profile, changes: list[Change], work: UnitOfWork) -> None:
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
