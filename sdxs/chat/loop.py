"""The live loop: send, check, advance, act, record. It drives any `ChatSession`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from threading import Event as Flag
from typing import Literal, Protocol, get_args

from sdxs.chat import steps
from sdxs.chat.budget import TurnBudget
from sdxs.chat.context import context_of, is_command, tokens_in, wording
from sdxs.chat.providers import STOPPED, Provider
from sdxs.chat.reset_context import calls_made, same
from sdxs.chat.review import Tiers
from sdxs.chat.tools import Folder, Tool, is_safe, result
from sdxs.errors import InputError
from sdxs.monitor import Monitor
from sdxs.oracles import Oracle, OracleLike, consult, oracle
from sdxs.protocol.events import Event
from sdxs.protocol.messages import Document, Message, ToolCall
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.terms import Tier

Mode = Literal["observe", "assist", "auto"]


class ChatSession(Protocol):
    """Where a conversation is kept. `monitor` has seen everything appended and applied."""

    @property
    def monitor(self) -> Monitor: ...

    def append(self, *messages: Message) -> object: ...

    def apply(self, *events: Event) -> object: ...


@dataclass
class MemorySession:
    """A session that lasts as long as the object does."""

    monitor: Monitor = field(default_factory=Monitor)

    def append(self, *messages: Message) -> None:
        for message in messages:
            self.monitor.observe(message)

    def apply(self, *events: Event) -> None:
        self.monitor.apply(*events)


@dataclass(frozen=True)
class Reply:
    """How a turn ended. Build on `text` only where `ok`."""

    text: str  # the best attempt, exactly as the model wrote it
    assessment: Assessment  # where the session stands now
    attempts: tuple[str, ...] = ()  # every reply of the turn, in order
    ended: str = ""  # why the turn was cut short: a budget, a stop or a broken stream
    findings: tuple[Finding, ...] = ()  # of `text`, which need not be the latest answer

    @property
    def ok(self) -> bool:
        return self.assessment.state == "STABLE" and not self.assessment.blocked and not self.ended


class Loop:
    def __init__(
        self,
        session: ChatSession,
        provider: Provider,
        *,
        mode: Mode = "auto",
        tools: Iterable[Tool | Callable[..., object]] = (),
        oracles: Iterable[OracleLike] = (),
        folder: Folder | None = None,
        on_text: Callable[[str], None] | None = None,
        tiers: Tiers | None = None,
    ) -> None:
        if mode not in get_args(Mode):
            raise InputError(f"mode: {mode!r} is not one of {', '.join(get_args(Mode))}")
        self.session, self.provider, self.mode, self.on_text = session, provider, mode, on_text
        self.tools = {tool.spec.name: tool for tool in map(Tool.of, tools)}
        self.oracles = own_oracles(self.monitor, oracles, folder)
        self.tiers = tiers  # those above the rules, for a session in memory; a stored one queues them
        self.cancel = Flag()  # set it, from any thread, to stop the turn

    @property
    def monitor(self) -> Monitor:
        return self.session.monitor

    def send(self, text: str, documents: Sequence[Document] = ()) -> Reply:
        """The user's turn. The word for the dashboard is answered by SDX-S, and no model is sent it."""
        message = Message(role="user", text=text, documents=tuple(documents), time=datetime.now(UTC))
        if not text.strip() and not documents:
            raise InputError("the message is empty")
        if is_command(self.monitor, message):
            self.session.append(message)
            return Reply(dashboard_text(self.monitor), self.monitor.latest)
        self.session.append(message)
        if self.mode != "observe" and (step := steps.after_user(self.monitor, self.safe)):
            self._say(step)
        return self.resume()

    def prepared(self) -> Message | None:
        """The recovery step that is due. Observe mode prepares none."""
        return None if self.mode == "observe" else steps.next_step(self.monitor, self.safe, after_cut=True)

    def recover(self, text: str | None = None) -> Reply:
        """Send the prepared step, in the operator's words if `text` gives them."""
        if (step := self.prepared()) is None:
            raise InputError("no recovery step is due")
        self._say(step if text in (None, step.text) else steps.edited(step, text or ""))
        return self.resume()

    def resume(self) -> Reply:
        """Let the model answer until it hands the word back, and in auto mode until recovery ends."""
        start, limits, budget = len(self.monitor.messages), self.monitor.profile.sdxs, TurnBudget()
        if not awaits_answer(self.monitor):
            raise InputError("there is nothing for the model to answer")
        while True:
            context = context_of(self.monitor)
            answer = self._answer(context)
            budget.charge(answer, sum(map(tokens_in, context)))
            for call in answer.tool_calls:
                self.session.append(self._run(call))
            failed = any(finding.fails for finding in self.monitor.latest.findings)
            step = steps.next_step(self.monitor, self.safe) if self.mode == "auto" else None
            works_on = answer.tool_calls and (self.mode == "observe" or not failed)
            if not (step or works_on):
                return self._reply(start, answer.interrupted or "")
            if ended := STOPPED if self.cancel.is_set() else budget.exhausted(limits):
                return self._reply(start, ended)
            if step:
                self._say(step)

    def safe(self, call: ToolCall) -> bool:
        return is_safe(call, self.tools.values(), self.monitor.profile)

    def _say(self, step: Message) -> None:
        self.session.append(step.model_copy(update={"time": datetime.now(UTC)}))

    def _answer(self, context: list[Message]) -> Message:
        specs = [tool.spec for tool in self.tools.values()]
        if self.on_text:
            self.on_text("")  # an answer begins
        answer = self.provider.reply(context, specs, on_text=self.on_text, cancel=self.cancel)
        if self.oracles and not (answer.tool_calls or answer.interrupted):
            verdicts = consult(self.oracles, answer.text, wording(self.monitor, "oracle"))
            answer = answer.model_copy(update={"oracles": verdicts})
        self.session.append(answer)
        if self.tiers:
            self.tiers.run([self.monitor], self.monitor.latest.index)
        return answer

    def _run(self, call: ToolCall) -> Message:
        """A step of ours never causes a side effect to happen twice: the earlier result is given again."""
        if call.name not in self.tools:
            return result(call, f"Error: there is no tool named {call.name}", failed=True)
        messages = self.monitor.messages
        asked = max((i for i, message in enumerate(messages) if message.role == "user"), default=0)
        if any(message.step in ("feedback", "reset") for message in messages[asked:]) and not self.safe(call):
            for made in calls_made(self.monitor):
                if made.index > asked and same(made.call, call):
                    return result(
                        call,
                        f"{wording(self.monitor)['replayed']} {made.result.text}",
                        failed=bool(made.failed),
                    )
        return self.tools[call.name].run(call)

    def _reply(self, start: int, ended: str) -> Reply:
        messages = self.monitor.messages
        replies = [a for a in self.monitor.answers if a.index >= start and not messages[a.index].tool_calls]
        if not replies:
            return Reply("", self.monitor.latest, ended=ended)
        index, attempts = best_attempt(self.monitor, replies), tuple(messages[a.index].text for a in replies)
        findings = next(answer.findings for answer in replies if answer.index == index)
        return Reply(messages[index].text, self.monitor.latest, attempts, ended, findings)


def own_oracles(monitor: Monitor, given: Iterable[OracleLike], folder: Folder | None) -> list[Oracle]:
    """Those that the monitor cannot ask by itself."""
    files = (spec for spec in monitor.profile.sdxs.oracles if spec.kind == "file")
    return [oracle(each, folder) for each in (*files, *given)]


def awaits_answer(monitor: Monitor) -> bool:
    context = context_of(monitor)
    return bool(context) and context[-1].role in ("user", "tool", "sdxs")


def best_attempt(monitor: Monitor, attempts: Sequence[Assessment]) -> int:
    """The index of a whole answer that fails fewest oracles, then fewest checks. The first wins a tie."""

    def rank(attempt: Assessment) -> tuple[bool, int, int, bool]:
        failures = [finding for finding in attempt.findings if finding.fails]
        oracles = sum(finding.tier is Tier.ORACLE for finding in failures)
        return bool(monitor.messages[attempt.index].interrupted), oracles, len(failures), attempt.blocked

    return min(attempts, key=rank).index


def dashboard_text(monitor: Monitor) -> str:
    snapshot = monitor.latest.dashboard
    return "\n".join(f"{name}: {snapshot[name]}" for name in monitor.profile.dashboard.show)
