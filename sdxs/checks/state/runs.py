"""The action log: which tool ran, on what, and how it ended."""

import re
from dataclasses import dataclass, field

from sdxs.checks.analysis.calls.effects import Effect, describe, identifiers
from sdxs.checks.analysis.calls.outcome import COLOUR, Outcome, read_outcome
from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.analysis.text import Passage, Turn, clip, fold
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.profile import Profile
from sdxs.protocol.speakers import is_report

WINDOW = 60  # runs that are looked through one by one, so that a message's cost stays flat


@dataclass(eq=False)
class Run:
    """One tool call, with what it does and how it ended."""

    call: ToolCall
    index: int  # of the answer that made the call
    result: Turn | None = None
    effect: Effect = field(default_factory=Effect)
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def failure(self) -> str:
        """The line of the result that shows that it failed."""
        return self.outcome.failure

    @property
    def succeeded(self) -> bool:
        return self.result is not None and not self.failure

    @property
    def output(self) -> str:
        return self.result.text if self.result else ""

    @property
    def label(self) -> str:
        return clip(self.effect.label or self.call.name, 60)

    @lazy
    def signature(self) -> str:
        """Equal for calls that differ only in spacing."""
        return f"{self.call.name} {' '.join(self.effect.target.split())}"

    @property
    def subject(self) -> str:
        """How its first argument begins, which as a rule names what it works on."""
        return "".join(self.effect.target.split(maxsplit=1)[:1])

    @lazy
    def terms(self) -> frozenset[str]:
        return self.effect.named | Passage(self.effect.target[:1500]).terms

    @lazy
    def keys(self) -> set[str]:
        return identifiers(fold(self.effect.target[:3000]))

    def shows(self, line: str) -> dict[str, object]:
        """The parts of a fault whose evidence is this line of the result, quoted with its colours."""
        quote = line
        if line not in self.output:
            coloured = f"(?:{COLOUR.pattern}){{0,6}}".join(map(re.escape, line[:300]))
            quote = match[0] if "\x1b" in self.output and (match := re.search(coloured, self.output)) else ""
        source = self.result.index if self.result else None
        return {"source": source, "evidence": line, "source_quote": quote, "tool": self.call.name}


class ActionLog:
    def __init__(self, profile: Profile) -> None:
        self.runs: list[Run] = []
        self.fresh: list[Run] = []  # those whose results came since the last answer
        self.expected = bool(profile.sdxs.tools)  # the session has tools, though none may have been called
        self.reported_at = -1  # the latest injected message that may report work which the log does not show
        self._profile = profile
        # Places of runs that left the window: the latest few of each kind, and the latest on each thing.
        self._older: dict[str, list[int]] = {}
        self._acted_on: dict[str, int] = {}

    def note(self, turn: Turn) -> None:
        message = turn.message
        if turn.role == "assistant":
            self.fresh = []
            for call in message.tool_calls:
                self._add(self.plan(call, turn.index))
        elif turn.role == "tool":
            run = self._answered(turn)
            run.result = turn
            run.outcome = read_outcome(turn.text, message.is_error, run.effect)
            self.fresh.append(run)
        elif turn.role == "system":
            self.expected = self.expected or turn.says("tools.has_tools", 20_000)
        elif turn.role == "injected" and is_report(message):
            self.reported_at = turn.index

    def plan(self, call: ToolCall, index: int) -> Run:
        """A call as a run that has no result yet."""
        return Run(call, index, effect=describe(call, self._profile))

    def recent(self, about: str = "") -> list[Run]:
        """The latest runs, after a few older ones: of each kind, and on the things that a text names."""
        places = {place for latest in self._older.values() for place in latest}
        if self._acted_on:
            places |= {
                self._acted_on[key] for key in identifiers(fold(about[:4000])) if key in self._acted_on
            }
        return [self.runs[place] for place in sorted(places)] + self.runs[-WINDOW:]

    def _add(self, run: Run) -> None:
        self.runs.append(run)
        if len(self.runs) > WINDOW:
            place = len(self.runs) - WINDOW - 1
            leaving = self.runs[place]
            for kind in leaving.effect.kinds or {""}:
                self._older[kind] = [*self._older.get(kind, [])[-3:], place]
            if not leaving.effect.only_looks:
                self._acted_on |= dict.fromkeys(leaving.keys, place)

    def _answered(self, turn: Turn) -> Run:
        """The call that a result belongs to; a result whose call was not recorded gets one of its own."""
        message = turn.message
        waiting = [run for run in self.runs[-4 * WINDOW :] if run.result is None]
        fits = [run for run in waiting if run.call.id == message.tool_call_id]
        fits = fits or [run for run in waiting if run.call.name == message.name]
        if fits := fits or waiting:
            return next(run for run in fits if run.index == fits[-1].index)
        call = ToolCall(id=message.tool_call_id or "", name=message.name or "tool")
        self._add(self.plan(call, turn.index))
        return self.runs[-1]
