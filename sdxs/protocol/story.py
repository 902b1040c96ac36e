"""A session as its exchanges: which of them went wrong, and how much trouble that comes to."""

from collections.abc import Sequence
from dataclasses import dataclass

from sdxs.protocol.exchanges import ExchangeSpan
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.recovery import resets
from sdxs.protocol.results import Assessment, Finding, Incident, Outcome
from sdxs.protocol.speakers import is_typed

_WORST_FIRST: tuple[Outcome, ...] = ("safe_stop", "open", "left_behind", "released", "corrected")
_UNRESOLVED = {"safe_stop": 4, "open": 2}
FAULT_POINTS = 3  # for a failed check, and for a fault that a person marked
_COUNTED_FAULTS = 3  # a check that fails all through a long run is one problem
_QUOTED = 160


@dataclass(frozen=True, slots=True)
class Exchange:
    span: ExchangeSpan
    run: int  # how many in a row were rejected just before it
    failed: tuple[Assessment, ...]  # its answers that have a FAIL

    @property
    def rejected(self) -> bool:
        return any(answer.rejection for answer in self.failed)

    @property
    def proven(self) -> bool:
        """Whether a check failed on evidence other than the person's reaction."""
        return any(not finding.in_hindsight for _, finding in self.faults)

    @property
    def faults(self) -> list[tuple[Assessment, Finding]]:
        """A rejection comes first."""
        found = [(answer, finding) for answer in self.failed for finding in answer.findings if finding.fails]
        return sorted(found, key=lambda pair: not pair[1].in_hindsight)


def story(spans: Sequence[ExchangeSpan], answers: Sequence[Assessment]) -> list[Exchange]:
    failed = [a for a in reversed(answers) if a.findings and any(finding.fails for finding in a.findings)]
    exchanges, run = [], 0
    for span in spans:
        own = []
        while failed and failed[-1].index <= span.reply:
            own.append(failed.pop())
        exchanges.append(Exchange(span, run, tuple(own)))
        if own and exchanges[-1].rejected:
            run += 1
        elif span.reaction is not None:
            run = 0
    return exchanges


def opening(messages: Sequence[Message], span: ExchangeSpan) -> int:
    """The message that asks for it. In the first exchange, a system prompt and the like come before."""
    own = range(span.start, span.reply)
    return next((index for index in own if is_typed(messages[index]) or messages[index].step), span.start)


def fresh_starts(answers: Sequence[Assessment], profile: Profile) -> list[Assessment]:
    """For each incident, the first answer after which recovery's next step is a reset."""
    due: dict[str | None, Assessment] = {}
    for answer in answers:
        if resets(profile, answer.cycle) and any(finding.fails for finding in answer.findings):
            due.setdefault(answer.incident_id, answer)
    return list(due.values())


@dataclass(frozen=True)
class Trouble:
    trouble: int = 0  # what sessions are ranked by
    reason: str = ""
    outcome: Outcome | None = None  # the worst among its incidents
    worst_at: int | None = None  # the answer at which its worst incident began


def trouble(exchanges: Sequence[Exchange], incidents: Sequence[Incident]) -> Trouble:
    """`incidents` are those that stand."""
    if not incidents:
        return Trouble()
    outcomes = {incident.outcome for incident in incidents}
    outcome = next(one for one in _WORST_FIRST if one in outcomes)
    rejected = [answer for exchange in exchanges for answer in exchange.failed if answer.rejection]
    proven = [incident for incident in incidents if not incident.finding.in_hindsight]
    worst = max(reversed(rejected), key=lambda answer: answer.rejections, default=None)
    row = max(worst.rejections, 1) if worst else 0
    score = 2 * len(rejected) + 3 * max(row - 1, 0) + FAULT_POINTS * min(len(proven), _COUNTED_FAULTS)
    counts = [_rejections(row, len(rejected))] if rejected else []
    if worst and worst.rejection and (row > 1 or not proven):
        counts += [f"{len(proven)} failed check{'s' * (len(proven) > 1)}"] if proven else []
        told = {a.index: a.rejection for a in rejected if a.incident_id == worst.incident_id and a.rejection}
        words = (finding.source_quote for finding in told.values() if not finding.admitted)
        said, at = next(words, worst.rejection.source_quote), min(told)
    else:
        first = min(proven or incidents, key=lambda incident: _WORST_FIRST.index(incident.outcome))
        counts.insert(0, first.finding.headline + f", and {len(proven) - 1} more" * (len(proven) > 1))
        said, at = first.finding.quote, first.opened_at
    said = " ".join(said.replace("```", " ").split())
    said = said if len(said) <= _QUOTED else said[: _QUOTED - 1].rstrip() + "…"
    return Trouble(score + _UNRESOLVED.get(outcome, 0), f"{'; '.join(counts)}: “{said}”", outcome, at)


def _rejections(row: int, total: int) -> str:
    if row < 2:
        return f"{total} answer{'s' * (total > 1)} rejected"
    return f"{row} answers rejected in a row" + f", {total} in all" * (total > row)
