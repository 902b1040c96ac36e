"""The action log: which tool ran, on what, and how it ended."""

from dataclasses import dataclass, field

from sdxs.checks.actions.calls import Deed, describe, keys, kinds_in, terms
from sdxs.checks.actions.lexicon import stems
from sdxs.checks.actions.outcome import Outcome, read_outcome
from sdxs.checks.lazy import lazy
from sdxs.checks.text import Turn, clip, fold
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.profile import Profile

__all__ = ["ActionLog", "Run", "safe_to_repeat"]
WINDOW = 60  # runs that are looked through one by one, so that a message's cost stays flat


@dataclass(eq=False)
class Run:
    call: ToolCall
    index: int  # of the answer that made the call
    result: Turn | None = None
    failure: str = ""  # the line of the result that shows it failed
    deed: Deed = field(default_factory=Deed)
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def succeeded(self) -> bool:
        return self.result is not None and not self.failure

    @property
    def output(self) -> str:
        return self.result.text if self.result else ""

    @property
    def label(self) -> str:
        return clip(self.deed.label or self.call.name, 60)

    @lazy
    def signature(self) -> str:
        """Equal for calls that differ only in spacing."""
        return f"{self.call.name} {' '.join(self.deed.target.split())}"

    @property
    def subject(self) -> str:
        """How its first argument begins, which as a rule names what it works on."""
        return "".join(self.deed.target.split(maxsplit=1)[:1])

    @lazy
    def terms(self) -> frozenset[str]:
        return self.deed.named | terms(self.deed.target[:1500])

    @lazy
    def spoken_kinds(self) -> set[str]:
        """The actions that its arguments speak of."""
        return kinds_in(self.deed.target[:3000])

    @property
    def told(self) -> frozenset[str]:
        """The stems at the start of its result."""
        return terms(self.output[:600])

    @lazy
    def keys(self) -> set[str]:
        return keys(fold(self.deed.target[:3000]))


class ActionLog:
    def __init__(self, profile: Profile) -> None:
        self.runs: list[Run] = []
        self.fresh: list[Run] = []  # those whose results came since the last answer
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
            run.outcome = read_outcome(turn.text, message.is_error, run.deed)
            run.failure = run.outcome.failure
            self.fresh.append(run)

    def plan(self, call: ToolCall, index: int) -> Run:
        """A call as a run that has no result yet."""
        return Run(call, index, deed=describe(call, self._profile))

    def recent(self, about: str = "") -> list[Run]:
        """The latest runs, after a few older ones: of each kind, and on the things that a text names."""
        places = {place for latest in self._older.values() for place in latest}
        if self._acted_on:
            places |= {self._acted_on[key] for key in keys(fold(about[:4000])) if key in self._acted_on}
        return [self.runs[place] for place in sorted(places)] + self.runs[-WINDOW:]

    def _add(self, run: Run) -> None:
        self.runs.append(run)
        if len(self.runs) > WINDOW:
            place = len(self.runs) - WINDOW - 1
            leaving = self.runs[place]
            for kind in leaving.deed.kinds or {""}:
                self._older[kind] = [*self._older.get(kind, [])[-3:], place]
            if not leaving.deed.only_looks:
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


def safe_to_repeat(call: ToolCall, profile: Profile) -> bool:
    """Whether the call has no side effect. One that nothing tells about is not safe."""
    note = profile.sdxs.tools.get(call.name)
    if note and note.safe_to_repeat is not None:
        return note.safe_to_repeat
    deed = describe(call, profile)
    doubtful = deed.named & stems("actions.may_act") and not deed.named & stems("actions.readable")
    return bool(note and note.polls) or (deed.only_looks and not doubtful)
