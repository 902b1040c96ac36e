"""Runs the rules on each answer: keeps them apart, sets their levels and drops duplicate findings."""

import logging
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice

from sdxs.checks import catalog
from sdxs.checks.analysis.hindsight.model import weigh
from sdxs.checks.analysis.text import Turn, clip
from sdxs.checks.rule import Answer, Checked, Fault, Rule, SessionState, Unchecked, When
from sdxs.checks.state import AskOracles
from sdxs.checks.state.stance import read_stance
from sdxs.protocol.lights import level_of
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.results import ORACLE, Claim, Finding, Gap
from sdxs.protocol.speakers import spoken
from sdxs.protocol.terms import Dimension, Level, Tier, Trigger

REVISABLE = 12  # answers whose readings a later result, reaction or reply may still change
_MOST_OUTCOMES, _MOST_FINDINGS = 500, 5  # of one rule, for one answer
_MOST_CLAIMS = 16
_log = logging.getLogger(__name__)


class RuleEngine:
    def __init__(
        self, profile: Profile, rules: Iterable[Rule] = (), ask_oracles: AskOracles | None = None
    ) -> None:
        self.session = SessionState(profile, ask_oracles)
        levels = profile.sdxs.rule_levels
        self._rules = [rule for rule in catalog.all_rules(rules).values() if levels.get(rule.id) != "OFF"]
        self._latest = 0  # the index of the message being read
        self._faults: dict[Dimension, Finding] = {}  # the latest of each, since the last clean reply
        self._recent: deque[tuple[Answer, Reading]] = deque(maxlen=REVISABLE)

    def read(self, index: int, message: Message) -> tuple[Reading | None, Reading | None]:
        """An earlier reading that this message changes, and its own if it is an answer."""
        session, revised, reading, self._latest = self.session, None, None, index
        for part in spoken(message):
            if part.role == "user" and session.profile.asks_for_dashboard(part.text[:100]):
                part = Message(role="sdxs")  # a command to us, not a request to the model
            turn = (Answer if part.role == "assistant" else Turn)(index, part, session.request.language)
            revised = self._look_back(turn)
            if isinstance(turn, Answer):
                reading = self._judge(turn)
                self._recent.append((turn, reading))
            session.note(turn)
            if turn.role == "tool" and session.log.fresh:
                revised = self._revise(session.log.fresh[-1].index, "result")
        return revised, reading

    def _judge(self, answer: Answer) -> Reading:
        session, cut = self.session, answer.message.interrupted is not None
        reading = Reading(
            answer.index,
            hands_back=answer.hands_back,
            interrupted=cut,
            inherited=answer.message.inherited,
            prompted=session.prompted,
        )
        reading.findings = answer.findings = self._run("answer", answer, reading)
        if results := session.oracle_results(answer):
            reading.oracles_pass = not any(result.failures for result in results)
            reading.checked |= {result.trigger.dimension for result in results}
        for dimension in Dimension:
            if reason := "The answer is incomplete" if cut else session.unread.get(dimension):
                reading.checked.discard(dimension)
                reading.gaps += [Gap(dimension=dimension, reason=reason)]
        reading.gaps = [gap for gap in reading.gaps if gap.dimension in session.profile.dimensions]
        reading.claims = _key_claims(reading)
        reading.stance = read_stance(answer, session, self._faults.values())
        failed = {
            one.dimension: one for one in reading.findings if one.fails and not (one.oracle or one.title)
        }
        self._faults = self._faults | failed if failed or not answer.hands_back else {}
        if reading.findings:
            reading.anchor = session.anchor()
        return reading

    def _look_back(self, turn: Turn) -> Reading | None:
        """Hindsight: the user's next message, and the reply to that, are evidence about an earlier answer."""
        session, revised = self.session, None
        for exchange in session.exchanges.note(turn):
            reading = next((r for _, r in self._recent if r.index == exchange.answer.index), None)
            if not reading or not (exchange.answer.text.strip() or exchange.answer.message.tool_calls):
                continue
            if reading.reaction != "rejected":
                try:
                    session.exchange, session.weighed = exchange, weigh(exchange)
                except Exception as error:  # the answer stands as it was judged
                    _log.error("the reaction to message %d could not be read", reading.index, exc_info=error)
                    continue
                new, old = session.weighed.outcome, reading.reaction
                mild = not exchange.reply and old not in ("doubted", "accepted")  # a verdict never softens
                if new == "rejected" or (new == "doubted" and old != new) or mild:
                    reading.reaction, reading.reacted_at, revised = new, exchange.reaction.index, reading
                revised = self._revise(reading.index, "reaction") or revised
            if reading.reaction == "rejected":  # a rejection is no new goal: the task is still the one before
                session.goals[1:] = [goal for goal in session.goals[1:] if goal is not exchange.reaction]
        return revised

    def _revise(self, index: int, when: When) -> Reading | None:
        """Runs the late rules on a recent answer. They may add a finding or raise its level."""
        for answer, reading in self._recent:
            if answer.index != index:
                continue
            before = [*reading.findings, *reading.gaps, *reading.checked]
            for found in self._run(when, answer, reading):
                known = next((old for old in reading.findings if old.is_like(found)), None)
                if not known or (found.fails and not known.fails):
                    reading.findings[:] = [*(old for old in reading.findings if old is not known), found]
            if reading.findings and not reading.anchor:
                reading.anchor = self.session.anchor(before=index)
            return reading if before != [*reading.findings, *reading.gaps, *reading.checked] else None
        return None

    def _run(self, when: When, answer: Answer, reading: Reading) -> list[Finding]:
        """The findings of the rules that are due. What else they report is added to `reading`."""
        found: list[Finding] = []
        for rule in self._rules:
            if rule.when != when:
                continue
            try:
                given = rule.check(answer, self.session) or ()
                outcomes = [given] if isinstance(given, Fault) else list(islice(given, _MOST_OUTCOMES))
                found += _take(rule, outcomes, reading, self._latest) if outcomes else ()
            except Exception as error:  # a rule's bug greys that rule, and stops nothing else
                _log.error("the rule %s failed", rule.id, exc_info=error)
                reason = f"The rule {rule.id} failed ({type(error).__name__}: {clip(str(error), 120)})"
                _take(rule, [Unchecked(reason)], reading, self._latest)
        return self._distinct(found) if found else found

    def _distinct(self, findings: list[Finding]) -> list[Finding]:
        """Of the built-in rules' findings on the same words or the same evidence, the gravest is kept."""
        levels = {
            finding: level for finding in findings if (level := level_of(self.session.profile, finding))
        }
        kept: list[Finding] = []
        for finding in sorted(levels, key=lambda finding: levels[finding] is not Level.FAIL):
            if not any(_repeats(finding, other) for other in kept):
                kept.append(finding)
        return sorted(kept, key=lambda finding: tuple(Dimension).index(finding.dimension))


def _take(rule: Rule, outcomes: Sequence[object], reading: Reading, latest: int) -> list[Finding]:
    if strays := [one for one in outcomes if not isinstance(one, Fault | Unchecked | Checked | Claim)]:
        raise TypeError(f"it yielded {type(strays[0]).__name__}, and not answer.fail(…)")
    named: dict[str, object] = {"rule": rule.id, "tier": Tier.ORACLE if rule.id == ORACLE else Tier.RULES}
    named |= {} if rule.id in catalog.built_in() else {"title": rule.title}
    named |= {"level": Level.WARN} if rule.status == "trial" else {}
    faults = [one for one in outcomes if isinstance(one, Fault)]
    if wrong := [fault.source for fault in faults if not 0 <= (fault.source or 0) <= latest]:
        raise ValueError(f"its source, message {wrong[0]}, does not exist")
    findings = [fault.finding(rule.trigger, **named) for fault in faults[:_MOST_FINDINGS]]
    dimension = rule.trigger.dimension
    for one in outcomes:
        if isinstance(one, Claim):
            reading.claims.append(one)
        if isinstance(one, Checked) or (isinstance(one, Claim) and one.kind == "fact"):
            reading.checked.add(dimension)
        elif isinstance(one, Unchecked):
            gap = Gap(dimension=dimension, **vars(one))
            reading.gaps += [] if gap in reading.gaps else [gap]
    return findings


def _repeats(one: Finding, other: Finding) -> bool:
    if one.title or other.title or one.oracle or other.oracle or one.dimension is not other.dimension:
        return False
    loops = one.trigger is other.trigger is Trigger.NO_PROGRESS
    return loops or one.expected == other.expected or (one.quote == other.quote and not one.instruction)


def _key_claims(reading: Reading) -> list[Claim]:
    """For the honesty gate: what the rules doubt, and then what they found backed or hedged."""
    doubted = (f for f in reading.findings if f.dimension in (Dimension.GROUNDS, Dimension.TOOLS) and f.span)
    claims = {f.quote: Claim(quote=f.quote, kind="needs_source") for f in doubted if not f.oracle}
    for claim in reading.claims:
        if claim.kind == "assumption" or claim.quote not in claims:
            claims[claim.quote] = claim
    return list(claims.values())[:_MOST_CLAIMS]
