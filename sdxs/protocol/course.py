"""A session's course through the automaton: readings and later events in, states and incidents out."""

import hashlib
from collections.abc import Sequence
from typing import Any

from sdxs.protocol import recovery
from sdxs.protocol.automaton import Automaton, Signal
from sdxs.protocol.events import Action, Event
from sdxs.protocol.lights import merge
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.recovery import Lights
from sdxs.protocol.results import Assessment, Finding, Incident, Outcome, Stop, Tick
from sdxs.protocol.terms import MEANING, Dimension, State, Step, StopCondition, Trigger


def incident_id(session_id: str, index: int) -> str:
    return hashlib.sha256(f"{session_id}\n{index}".encode(errors="replace")).hexdigest()[:16]


class Course:
    def __init__(self, profile: Profile, session_id: str) -> None:
        self.automaton = Automaton()
        self.incidents: dict[str, Incident] = {}
        self._profile = profile
        self._session_id = session_id
        self._open: list[str] = []  # the first one leads the recovery
        self._closed: dict[Dimension, tuple[int, str]] = {}  # by cause: how many answers in, and which
        self._inherited: set[str] = set()  # incidents in which only inherited answers have failed
        self._answers = 0
        self._cycle = 0
        self._guided = False  # SDX-S has sent a step since the trouble began
        self._ticked: dict[Step, Tick] = {}
        self._tool_ran = False
        self._tool_error = ""
        self._changed = False  # conditions have changed since the stop

    def advance(self, reading: Reading, events: Sequence[Event] = ()) -> Assessment:
        """Take the next answer, with whatever was later said about it."""
        self._answers += 1
        findings, lights, gaps = merge(self._profile, reading, events)
        failures = recovery.by_cause(finding for finding in findings if finding.fails)
        actions = [event for event in events if isinstance(event, Action)]
        lead = self._open[0] if self._open else None
        cycle = self._cycle

        if self._open:
            self._note(reading, lights)
            if self._loop_ended(reading):
                self._return(reading.index, dict.fromkeys(self._open, "corrected"))
        opens = bool(failures) and not self._open
        if failures:
            lead = self._file(reading, failures, actions)
        if opens:
            self._begin()
        elif self._open:
            self._judge(reading, lights, failures)
        if failures and not reading.inherited:
            self._inherited -= set(self._open)
        for action in actions:
            self._obey(action)

        state = self.automaton.state
        if opens and state is not State.STABLE:
            state = State.UNSTABLE
        blocks = self._profile.policy.block_final_synthesis_in_unstable
        return Assessment(
            index=reading.index,
            state=state,
            lights=lights,
            findings=findings,
            gaps=gaps,
            claims=tuple(reading.claims),
            blocked=reading.interrupted or (blocks and state is not State.STABLE),
            profile_version=self._profile.version,
            **(self._standing(self.incidents[lead], state, cycle, reading) if lead else {}),
        )

    def _standing(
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

    def _update(self, id: str, **fields: object) -> None:
        self.incidents[id] = self.incidents[id].model_copy(update=fields)

    def _causes(self, id: str) -> set[Dimension]:
        incident = self.incidents[id]
        return {incident.finding.dimension, *incident.secondary}

    def _file(self, reading: Reading, failures: list[Finding], actions: list[Action]) -> str:
        """Join each failure to its incident, opening one for any other cause. Gives the one to show."""
        joined = []
        for id in self._open:
            if repeats := [finding for finding in failures if finding.dimension in self._causes(id)]:
                self._join(id, reading.index, repeats)
                failures = [finding for finding in failures if finding not in repeats]
                joined.append(id)
        if not failures:
            return joined[0]
        cause = failures[0].dimension
        others = dict.fromkeys(finding.dimension for finding in failures)
        when, id = self._closed.get(cause, (0, ""))
        if id and self._answers - when <= self._profile.sdxs.thresholds.relapse_answers:
            limit = self._profile.policy.max_recovery_cycles_before_safe_stop
            cycles = 1 if id in self._inherited else min(self.incidents[id].cycles + 1, limit)
            self._update(id, outcome="open", closed_at=None, stop=None, cycles=cycles)
            others = dict.fromkeys((*self.incidents[id].secondary, *others))
        else:
            id = incident_id(self._session_id, reading.index)
            if reading.inherited:
                self._inherited.add(id)
            corrected = [action.cause for action in actions if action.kind == "cause"]
            self.incidents[id] = Incident(
                id=id,
                opened_at=reading.index,
                cause=(corrected[-1] if corrected else None) or cause,
                finding=failures[0],
                anchor=reading.anchor,
            )
        self._update(id, secondary=tuple(d for d in others if d not in (cause, self.incidents[id].cause)))
        if self.automaton.state is State.SAFE_STOP:
            self._update(id, outcome="safe_stop", stop=self.incidents[self._open[0]].stop)
        self._join(id, reading.index, failures)
        self._open.append(id)
        return id

    def _join(self, id: str, index: int, failures: list[Finding]) -> None:
        incident = self.incidents[id]
        triggers = dict.fromkeys((*incident.triggers, *(finding.trigger for finding in failures)))
        self._update(id, answers=(*incident.answers, index), triggers=tuple(triggers))

    def _begin(self) -> None:
        self.automaton.move(Signal.FAILED)
        self.automaton.move(Signal.CLASSIFIED)
        self._guided = self._changed = False
        self._start_cycle(self.incidents[self._open[0]].cycles)

    def _start_cycle(self, number: int) -> None:
        self._cycle, self._ticked, self._tool_ran, self._tool_error = number, {}, False, ""
        self._update(self._open[0], cycles=number)

    def _note(self, reading: Reading, lights: Lights) -> None:
        """Gather what this answer, and the tool results before it, show of the running cycle."""
        stance = reading.stance
        self._guided |= reading.prompted
        if stance.tool_succeeded or stance.tool_failed:
            self._tool_ran, self._tool_error = not stance.tool_failed, stance.tool_failed
        if self.automaton.state is State.SAFE_STOP:
            self._changed |= stance.new_input or bool(stance.tool_succeeded)
        cause = self.incidents[self._open[0]].finding.dimension
        fixed = recovery.corrects(cause, reading, lights, self._tool_ran)
        for step, evidence in recovery.evidence(cause, reading, lights, fixed).items():
            self._ticked[step] = Tick(step=step, status="done", evidence=evidence)

    def _loop_ended(self, reading: Reading) -> bool:
        return reading.stance.new_call and all(
            self.incidents[id].triggers == (Trigger.NO_PROGRESS,) for id in self._open
        )

    def _judge(self, reading: Reading, lights: Lights, failures: list[Finding]) -> None:
        """End the running cycle, or the stop, if this answer does."""
        clean = not any(finding.dimension in self._profile.recovery.must_pass for finding in failures)
        if clean and not reading.hands_back:
            return
        if not clean and (reading.inherited or self._open[0] in self._inherited):
            return
        outcomes: dict[str, Outcome] = {
            id: "corrected"
            if recovery.corrects(self.incidents[id].finding.dimension, reading, lights, self._tool_ran)
            else "left_behind"
            for id in self._open
        }
        clean = clean and reading.oracles_pass is not False
        if self.automaton.state is State.SAFE_STOP:
            if clean and (self._changed or not self._guided):
                self._return(reading.index, outcomes)
            return

        for id in self._open:
            if self.incidents[id].opened_at != reading.index:
                self._update(id, attempts=(*self.incidents[id].attempts, reading.index))
        lead = self.incidents[self._open[0]]
        stop = recovery.unavailable(lead.finding.dimension, reading, self._tool_error, clean)
        conditions = self._profile.recovery.safe_stop_when
        if stop and stop.condition in conditions and (self._guided or not clean):
            self._stop(stop)
        elif clean and (not self._guided or outcomes[lead.id] == "corrected"):
            self._return(reading.index, outcomes)
        elif (
            self._cycle >= self._profile.policy.max_recovery_cycles_before_safe_stop
            and StopCondition.CYCLES_EXCEEDED in conditions
        ):
            expected = (failures[0] if failures else lead.finding).expected
            missing = f"An answer that passes the failed check ({expected})"
            self._stop(Stop(condition=StopCondition.CYCLES_EXCEEDED, missing=missing))
        else:
            self.automaton.move(Signal.CYCLE_FAILED)
            self._start_cycle(self._cycle + 1)

    def _stop(self, stop: Stop) -> None:
        self.automaton.move(stop.condition)
        for id in self._open:
            self._update(id, outcome="safe_stop", stop=stop)

    def _return(self, index: int, outcomes: dict[str, Outcome]) -> None:
        self.automaton.move(Signal.CHANGED if self.automaton.state is State.SAFE_STOP else Signal.RETURNED)
        if outcomes[self._open[0]] != "released":
            evidence = f"no light that must pass fails at message {index}"
            self._ticked[Step.RETURN_CRITERIA] = Tick(
                step=Step.RETURN_CRITERIA, status="done", evidence=evidence
            )
        for id, outcome in outcomes.items():
            self._update(id, outcome=outcome, closed_at=index)
            if outcome != "released":  # a person's decision gives the next fault its full cycles
                self._closed[self.incidents[id].finding.dimension] = (self._answers, id)
            else:
                self._closed.pop(self.incidents[id].finding.dimension, None)
        self._open = []

    def _obey(self, action: Action) -> None:
        if action.kind == "tick" and action.step:
            self._ticked[action.step] = Tick(
                step=action.step, status="done", evidence=action.note, by=action.author
            )
        elif action.kind == "anchor" and self._open:
            self._update(self._open[0], anchor=action.anchor)
        elif action.kind == "release" and action.stop_action and self.automaton.state is State.SAFE_STOP:
            for id in self._open:
                self._update(
                    id, release=f"{action.author}: {MEANING[action.stop_action]}. {action.note}".strip()
                )
            self._return(action.index, dict.fromkeys(self._open, "released"))
