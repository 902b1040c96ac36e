"""Turns each answer's findings into the session's state and its incidents.

The tracker holds the automaton, the open incidents and one running recovery cycle, which belongs to the
first open incident. `advance` takes one answer through five steps, always in this order:

1. The findings are merged with the model tiers' reviews and the operators' dismissals. Only FAILs go on.
2. If an incident is open, the answer is evidence for its checklist. A new call ends a loop at once.
3. Each FAIL joins the open incident of its dimension. The rest reopen an incident that closed within
   `relapse_answers`, a cycle further on, or else open a new one.
4. The automaton moves:

       STABLE     a FAIL                                 -> UNSTABLE -> RECOVERY, within the one answer
       RECOVERY   a clean step that only calls tools     -> RECOVERY, the same cycle
       RECOVERY   a clean answer                         -> STABLE
       RECOVERY   a FAIL, with cycles left               -> RECOVERY, the next cycle
       RECOVERY   a FAIL with none; no data or no tool   -> SAFE-STOP
       SAFE-STOP  a clean answer, or a release           -> STABLE

   Once SDX-S has sent a recovery step, clean is not enough: in RECOVERY the failed check must pass, and in
   SAFE-STOP there must be new input or a tool that worked.
5. The operators' ticks, anchor and release are applied.

The tracker never goes back. When a later message changes an earlier answer, the monitor returns to the
`fork` that it made before that answer, and advances again.

Rejections in a row share one incident, and each one after the first fails a cycle. No check can tell
whether such a fault is mended: a reply with no FAIL returns the session to STABLE, and the outcome waits
for the user, who accepts it, moves on, or rejects it too. The monitor then takes that answer again.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from sdxs.protocol import recovery
from sdxs.protocol.automaton import Automaton, Signal
from sdxs.protocol.events import Action, Event, Review, judge_reviews
from sdxs.protocol.lights import merge
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.recovery import Lights
from sdxs.protocol.results import Assessment, Finding, Incident, Outcome, Stop, Tick
from sdxs.protocol.terms import MEANING, Dimension, Light, State, Step, StopCondition, Tier, Trigger


def incident_id(session_id: str, index: int) -> str:
    return hashlib.sha256(f"{session_id}\n{index}".encode(errors="replace")).hexdigest()[:16]


def _foreseen(holder: Reading | Review) -> list[Finding]:
    return [finding for finding in holder.findings if not finding.in_hindsight]


class IncidentTracker:
    def __init__(
        self, profile: Profile, session_id: str, misread: Mapping[str, str], known: Collection[Incident] = ()
    ) -> None:
        """`known` are the incidents that already have an id. Each keeps it, and no other fault gets it."""
        self.automaton = Automaton()
        self.incidents: dict[str, Incident] = {}
        self._profile = profile
        self._session_id = session_id
        self._misread, self._known = misread, known
        self._open: list[str] = []  # the first one leads the recovery
        self._closed: dict[Dimension, tuple[int, str]] = {}  # by cause: how many answers in, and which
        self._inherited: set[str] = set()  # incidents in which only inherited answers have failed
        self._answers = 0
        self._judged_by = ""  # of the answer being taken
        self._cycle = 0
        self._step_sent = False  # SDX-S has sent a step since the trouble began
        self._ticked: dict[Step, Tick] = {}
        self._tool_ran = False
        self._tool_error = ""
        self._conditions_changed = False  # conditions have changed since the stop
        self._rejection_incident = ""  # the incident of the rejections in a row, while they last
        self._rejections = 0

    def fork(self) -> "IncidentTracker":
        """A copy that goes on by itself."""
        twin = copy(self)
        vars(twin).update({k: copy(v) for k, v in vars(self).items() if isinstance(v, dict | list | set)})
        twin.automaton = Automaton(self.automaton.path)
        return twin

    def advance(self, reading: Reading, events: Sequence[Event] = ()) -> Assessment:
        """Take the next answer, with whatever was later said about it."""
        reviewed = (found for event in events if isinstance(event, Review) for found in event.findings)
        later = [finding.source for finding in (*reading.findings, *reviewed) if finding.in_hindsight]
        if not later and not (self._rejection_incident and reading.reaction):
            return self._advance(reading, events)
        then = [
            event.model_copy(update={"findings": _foreseen(event)}) if isinstance(event, Review) else event
            for event in events
        ]
        earlier = self.fork()._advance(replace(reading, findings=_foreseen(reading), reaction=None), then)
        revision = {"earlier": earlier, "revised_at": later[0] if later else reading.reacted_at}
        return self._advance(reading, events).model_copy(update=revision)

    def _advance(self, reading: Reading, events: Sequence[Event]) -> Assessment:
        self._answers += 1
        findings, lights, gaps = merge(self._profile, reading, events, self._misread)
        judged = judge_reviews(events).get(reading.index) if events else None
        self._judged_by = judged.model if judged and not judged.error else ""
        failures = recovery.by_cause(finding for finding in findings if finding.fails)
        actions = [event for event in events if isinstance(event, Action)]
        lead = self._open[0] if self._open else None
        cycle = self._cycle
        rejected = any(finding.in_hindsight for finding in failures)

        if self._open:
            self._collect_evidence(reading, lights)
            if self._loop_ended(reading):
                self._return_to_stable(reading.index, dict.fromkeys(self._open, "corrected"))
        if rejected:
            self._count_rejection()
        opens = bool(failures) and not self._open
        if failures:
            lead = self._attach_failures(reading, failures, actions)
        if opens:
            self._begin_recovery()
        elif self._open:
            self._conclude_cycle(reading, lights, failures)
        if self._rejection_incident and not rejected and reading.reaction not in (None, "doubted"):
            self._end_rejections(reading)
        if failures and not reading.inherited:
            self._inherited -= set(self._open)
        for action in actions:
            self._apply_action(action)

        state = self.automaton.state
        if opens and state is not State.STABLE:
            state = State.UNSTABLE
        blocks = self._profile.policy.block_final_synthesis_in_unstable
        assessment = Assessment(
            index=reading.index,
            state=state,
            lights=lights,
            findings=findings,
            gaps=gaps,
            claims=tuple(reading.claims),
            blocked=reading.interrupted or (blocks and state is not State.STABLE),
            profile_version=self._profile.version,
            judged_by=self._judged_by,
            rejections=self._rejections,
            **(self._incident_fields(self.incidents[lead], state, cycle, reading) if lead else {}),
        )
        release = next((action for action in actions if action.kind == "release"), None)
        if release and release.stop_action and self.automaton.state is State.SAFE_STOP:
            why = f"{release.author}: {MEANING[release.stop_action]}. {release.note}".strip()
            self._release(reading.index, why)
            return assessment.model_copy(update={"release": why})
        return assessment

    def _incident_fields(
        self, incident: Incident, state: State, cycle_before: int, reading: Reading
    ) -> dict[str, Any]:
        invoke_on = self._profile.dashboard.invoke_on
        ended_cycle = reading.index in incident.attempts[-1:]
        return {
            "incident_id": incident.id,
            "cause": incident.cause,
            "secondary": incident.secondary,
            "triggers": incident.triggers,
            "cycle": self._cycle,
            "checklist": recovery.checklist(self._profile, incident, self._ticked),
            "stop": incident.stop if state is State.SAFE_STOP else None,
            "next_action": recovery.next_action(self._profile, state, incident, self._cycle),
            "show_dashboard": (state is State.UNSTABLE and "enter_UNSTABLE" in invoke_on)
            or (state is State.RECOVERY and self._cycle > cycle_before and "repeat_RECOVERY" in invoke_on)
            or (state is State.SAFE_STOP and ended_cycle),
        }

    def _count_rejection(self) -> None:
        """An agent may hand the word back several times in one exchange, which closes the row too soon."""
        self._rejections += 1
        if self._rejection_incident and self._rejection_incident not in self._open:
            self._update(self._rejection_incident, outcome="open", closed_at=None)
            self._open.append(self._rejection_incident)
            if self.automaton.state is State.STABLE:
                self._begin_recovery()

    def _end_rejections(self, reading: Reading) -> None:
        accepted = reading.reaction == "accepted"
        if (
            self._rejection_incident not in self._open
            and self.incidents[self._rejection_incident].outcome == "open"
        ):
            self._update(self._rejection_incident, outcome="corrected" if accepted else "left_behind")
            for step in (Step.MINIMAL_STEP, Step.RETURN_CRITERIA) if accepted else ():
                evidence = f"the user accepted it in message {reading.reacted_at}"
                self._ticked[step] = Tick(step=step, status="done", evidence=evidence)
        self._rejection_incident, self._rejections = "", 0

    def _update(self, id: str, **fields: object) -> None:
        self.incidents[id] = self.incidents[id].model_copy(update=fields)

    def _repeats(self, finding: Finding, id: str) -> bool:
        if finding.in_hindsight and self._rejection_incident:
            return id == self._rejection_incident
        incident = self.incidents[id]
        return finding.dimension in (incident.finding.dimension, *incident.secondary)

    def _attach_failures(self, reading: Reading, failures: list[Finding], actions: list[Action]) -> str:
        """Join each failure to its incident, opening one for any other cause. Gives the one to show."""
        joined = []
        for id in self._open:
            if repeats := [finding for finding in failures if self._repeats(finding, id)]:
                self._add_answer(id, reading.index, repeats)
                failures = [finding for finding in failures if finding not in repeats]
                joined.append(id)
        if not failures:
            return joined[0]
        cause = failures[0].dimension
        others = dict.fromkeys(finding.dimension for finding in failures)
        when, id = self._closed.get(cause, (0, ""))
        relapse = self._answers - when <= self._profile.sdxs.thresholds.relapse_answers
        if id and relapse and id not in self._open and not failures[0].in_hindsight:
            limit = self._profile.policy.max_recovery_cycles_before_safe_stop
            cycles = 1 if id in self._inherited else min(self.incidents[id].cycles + 1, limit)
            self._update(id, outcome="open", closed_at=None, stop=None, cycles=cycles)
            others = dict.fromkeys((*self.incidents[id].secondary, *others))
        else:
            id, finding = self._new_incident_id(reading.index, failures)
            cause = finding.dimension
            if reading.inherited:
                self._inherited.add(id)
            corrected = [
                action.cause for action in actions if action.kind == "cause" and action.concerns(finding)
            ]
            self.incidents[id] = Incident(
                id=id,
                opened_at=reading.index,
                cause=(corrected[-1] if corrected else None) or cause,
                finding=finding,
                anchor=reading.anchor,
            )
        self._update(id, secondary=tuple(d for d in others if d not in (cause, self.incidents[id].cause)))
        if self.automaton.state is State.SAFE_STOP:
            self._update(id, outcome="safe_stop", stop=self.incidents[self._open[0]].stop)
        self._add_answer(id, reading.index, failures)
        self._open.append(id)
        return id

    def _new_incident_id(self, index: int, failures: list[Finding]) -> tuple[str, Finding]:
        """A new incident's id, and the finding that opens it."""
        here = [known for known in self._known if known.opened_at == index]
        for finding in failures:
            for known in here:
                if known.finding.is_like(finding):
                    return known.id, finding
        id, taken = incident_id(self._session_id, index), {known.id for known in self._known}
        while id in taken:
            id = incident_id(id, index)
        return id, failures[0]

    def _add_answer(self, id: str, index: int, failures: list[Finding]) -> None:
        incident = self.incidents[id]
        triggers = dict.fromkeys((*incident.triggers, *(finding.trigger for finding in failures)))
        self._update(id, answers=(*incident.answers, index), triggers=tuple(triggers))
        if any(finding.in_hindsight for finding in failures):
            self._rejection_incident = id

    def _begin_recovery(self) -> None:
        self.automaton.move(Signal.FAILED)
        self.automaton.move(Signal.CLASSIFIED)
        self._step_sent = self._conditions_changed = False
        self._start_cycle(self.incidents[self._open[0]].cycles)

    def _start_cycle(self, number: int) -> None:
        self._cycle, self._ticked, self._tool_ran, self._tool_error = number, {}, False, ""
        self._update(self._open[0], cycles=number)

    def _collect_evidence(self, reading: Reading, lights: Lights) -> None:
        """Gather what this answer, and the tool results before it, show of the running cycle."""
        stance = reading.stance
        self._step_sent |= reading.prompted
        if stance.tool_succeeded or stance.tool_failed:
            self._tool_ran, self._tool_error = not stance.tool_failed, stance.tool_failed
        if self.automaton.state is State.SAFE_STOP:
            self._conditions_changed |= stance.new_input or bool(stance.tool_succeeded)
        cause = self.incidents[self._open[0]].finding.dimension
        fixed = self._outcome(self._open[0], reading, lights) == "corrected"
        for step, evidence in recovery.evidence(cause, reading, lights, fixed).items():
            self._ticked[step] = Tick(step=step, status="done", evidence=evidence)

    def _outcome(self, id: str, reading: Reading, lights: Lights) -> Outcome:
        """What the incident comes to, if this answer closes it."""
        finding = self.incidents[id].finding
        moved_on = not self._step_sent and finding.dimension in reading.stance.ignores
        passes = recovery.corrects(finding.dimension, reading, lights, self._tool_ran)
        if passes and not (finding.in_hindsight or moved_on):
            return "corrected"
        passed = self._step_sent and self._judged_by and lights[finding.dimension] is not Light.FAIL
        if passed and finding.tier is Tier.JUDGE and not finding.in_hindsight:
            return "corrected"
        return "open" if id == self._rejection_incident else "left_behind"

    def _loop_ended(self, reading: Reading) -> bool:
        loops = all(self.incidents[id].triggers == (Trigger.NO_PROGRESS,) for id in self._open)
        return reading.stance.new_call and loops and self._rejection_incident not in self._open

    def _conclude_cycle(self, reading: Reading, lights: Lights, failures: list[Finding]) -> None:
        """End the running cycle, or the stop, if this answer does."""
        clean = not any(finding.dimension in self._profile.recovery.must_pass for finding in failures)
        rejected = any(finding.in_hindsight for finding in failures)
        if clean and not (reading.hands_back or (self._rejection_incident and reading.reaction)):
            return
        if not (clean or rejected) and (reading.inherited or self._open[0] in self._inherited):
            return
        outcomes = {id: self._outcome(id, reading, lights) for id in self._open}
        lead = self.incidents[self._open[0]]
        reported = lead.id == self._rejection_incident or lead.finding.in_hindsight
        guided = self._step_sent and not reported  # there is no failed check that it could pass
        guided = guided and (lead.finding.tier is not Tier.JUDGE or bool(self._judged_by))  # nor one yet
        clean = clean and not any(finding.tier is Tier.ORACLE for finding in failures)
        if self.automaton.state is State.SAFE_STOP:
            # Once our reset has failed too, the stop stands until the user accepts an answer or moves on.
            waits = (
                lead.id == self._rejection_incident
                and self._step_sent
                and reading.reaction in (None, "doubted")
            )
            if clean and not waits and (self._conditions_changed or not guided):
                self._return_to_stable(reading.index, outcomes)
            return

        for id in self._open:
            if self.incidents[id].opened_at != reading.index:
                self._update(id, attempts=(*self.incidents[id].attempts, reading.index))
        stop = recovery.unavailable(lead.finding.dimension, reading, self._tool_error, clean)
        conditions = self._profile.recovery.safe_stop_when
        if stop and stop.condition in conditions and (guided or not clean) and not (reported or rejected):
            self._safe_stop(stop)
        elif clean and (not guided or outcomes[lead.id] == "corrected"):
            self._return_to_stable(reading.index, outcomes)
        elif (
            self._cycle >= self._profile.policy.max_recovery_cycles_before_safe_stop
            and StopCondition.CYCLES_EXCEEDED in conditions
        ):
            expected = (failures[0] if failures else lead.finding).expected
            missing = f"An answer that passes the failed check ({expected})"
            if rejected and self._rejections > 1:
                missing = f"An answer that the user accepts: {self._rejections} in a row were rejected"
            self._safe_stop(Stop(condition=StopCondition.CYCLES_EXCEEDED, missing=missing))
        else:
            self.automaton.move(Signal.CYCLE_FAILED)
            self._start_cycle(self._cycle + 1)

    def _safe_stop(self, stop: Stop) -> None:
        self.automaton.move(stop.condition)
        for id in self._open:
            self._update(id, outcome="safe_stop", stop=stop)

    def _return_to_stable(self, index: int, outcomes: dict[str, Outcome]) -> None:
        self.automaton.move(Signal.CHANGED if self.automaton.state is State.SAFE_STOP else Signal.RETURNED)
        if outcomes[self._open[0]] not in ("released", "open"):
            evidence = f"no light that must pass fails at message {index}"
            self._ticked[Step.RETURN_CRITERIA] = Tick(
                step=Step.RETURN_CRITERIA, status="done", evidence=evidence
            )
        for id, outcome in outcomes.items():
            self._update(id, outcome=outcome, closed_at=index)
            # After a person's decision or rejection, the next fault has its full cycles.
            if outcome != "released" and not self.incidents[id].finding.in_hindsight:
                self._closed[self.incidents[id].finding.dimension] = (self._answers, id)
            else:
                self._closed.pop(self.incidents[id].finding.dimension, None)
        self._open = []

    def _apply_action(self, action: Action) -> None:
        if action.kind == "tick" and action.step:
            self._ticked[action.step] = Tick(
                step=action.step, status="done", evidence=action.note, by=action.author
            )
        elif action.kind == "anchor" and self._open:
            self._update(self._open[0], anchor=action.anchor)

    def _release(self, index: int, why: str) -> None:
        for id in self._open:
            self._update(id, release=why)
        self._return_to_stable(index, dict.fromkeys(self._open, "released"))
        self._rejection_incident, self._rejections = "", 0
