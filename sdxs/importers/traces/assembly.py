"""The conversation that a set of steps makes up. It does not depend on the order in which they came."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from sdxs.importers.base import within_limits
from sdxs.importers.traces.fragments import TraceStep, parse
from sdxs.importers.traces.google import SOURCES
from sdxs.protocol.messages import Conversation, Message, ToolCall
from sdxs.wire.endings import unfinished
from sdxs.wire.messages import extend, stamp
from sdxs.wire.usage import COUNTS
from sdxs.wire.values import decoded, moment

MessageKey = tuple[str, str]


def assemble(session_id: str, fragments: Mapping[str, str]) -> Conversation:
    """It has no messages until a call of a model is among the steps."""
    steps, messages = parse(fragments)
    steps = _own(sorted(_told_once(steps), key=lambda step: (step.start, len(step.sent), step.end, step.id)))
    if not any(step.kind in ("model", "agent") for step in steps):
        return Conversation(id=session_id)
    transcript = _Transcript(messages)
    for step in steps:
        transcript.take(step)
    return within_limits(
        Conversation(id=session_id, messages=tuple(transcript.messages), source=steps[0].source)
    )


def _told_once(steps: list[TraceStep]) -> list[TraceStep]:
    """Google's own attributes are read only in a trace whose model calls nothing else describes."""
    plain = [step for step in steps if step.source not in SOURCES]
    described = {step.trace for step in plain if step.kind == "model"}
    google = [step for step in steps if step.source in SOURCES and step.trace not in described]
    traces = {step.trace for step in google}
    return google + [step for step in plain if step.trace not in traces or step.kind == "retrieval"]


def _own(steps: list[TraceStep]) -> list[TraceStep]:
    """Without wrappers, which repeat the steps inside them, and without what a tool did inside itself."""
    models = [step for step in steps if step.kind == "model"]
    wrappers = {(step.trace, step.parent) for step in models if step.got}
    traced = {step.trace for step in models}
    kept: list[TraceStep] = []
    tools: dict[str, TraceStep] = {}  # in each trace, the tool that ends last
    answers: dict[str, TraceStep] = {}
    inner: dict[str, int] = {}  # until when a sub-agent is known to be at work
    for step in steps:
        if step.kind == "agent" and step.trace in traced:
            continue
        if step.kind == "model" and (step.trace, step.id) in wrappers:
            continue
        tool, answer = tools.get(step.trace), answers.get(step.trace)
        if tool and tool.start <= step.start < tool.end and step.end <= tool.end:
            if step.kind == "model" and step.start > tool.start:
                inner[step.trace] = tool.end
                continue
            if step.kind == "retrieval" or step.parent == tool.id or step.start < inner.get(step.trace, 0):
                continue
        if step.kind == "tool" and (not tool or step.end > tool.end):
            tools[step.trace] = step
        if step.kind == "model":
            if answer and step.start < answer.end and step.end <= answer.end and step.got == answer.got:
                continue  # two instrumentations saw one call
            answers[step.trace] = step
        kept.append(step)
    return kept


def _key_of(message: Message) -> MessageKey:
    """What stays the same when a message comes back as history."""
    if message.tool_calls:
        call = message.tool_calls[-1]
        return "assistant", call.id or call.name
    return message.role, message.text.strip() or "".join(d.name + d.text for d in message.documents)


class _Transcript:
    def __init__(self, known: dict[str, Message]) -> None:
        self.known = known
        self.marks = {key: _key_of(message) for key, message in known.items()}
        self.messages: list[Message] = []
        self.seen: Counter[MessageKey] = Counter()
        self.answer: MessageKey | None = None  # the latest
        self.since: Counter[MessageKey] = Counter()  # what has come after it
        self.waiting: list[ToolCall] = []
        self.results: dict[str, int] = {}  # where each call's result stands
        self.retrieved: list[Message] = []
        self.prompts: dict[str, MessageKey | None] = {}  # the system prompt that each trace began with

    def take(self, step: TraceStep) -> None:
        sent, got = [self.known[key] for key in step.sent[:1]], [self.known[key] for key in step.got]
        start, end = moment(step.start / 1e6), moment(step.end / 1e6)
        if step.kind == "retrieval":
            self.retrieved += stamp(got, time=end)
        elif step.kind == "tool":
            self._ran(sent[0].tool_calls[0], got[0], start, end)
        else:
            for message in self._news(step):
                self._add(message.model_copy(update={"time": start}), history=True)
            self.messages += self.retrieved
            self.retrieved = []
            failure = (
                unfinished(step.finish_reason) if step.error is None else step.error or "The call failed"
            )
            tokens = {name: getattr(step, name) for name in COUNTS}
            for message in stamp(got, time=end, model=step.model, interrupted=failure, **tokens):
                self._add(message)

    def _news(self, step: TraceStep) -> list[Message]:
        """What a model was sent that the transcript does not hold yet."""
        marks = [self.marks[key] for key in step.sent]
        answers = [at for at, mark in enumerate(marks) if mark[0] == "assistant"]
        repeats = [at for at in answers if marks[at] == self.answer]
        prompt = marks[0] if marks and marks[0][0] == "system" else None
        fresh = step.trace not in self.prompts
        continues = any(self.seen[marks[at]] for at in answers)
        other_agent = self.prompts.setdefault(step.trace, prompt) != prompt and not continues
        if repeats:  # the history goes on from the latest answer
            start = repeats[min(self.seen[marks[repeats[0]]], len(repeats)) - 1] + 1
            held = self.since.copy()
        elif self.answer is None or (fresh and not answers):  # there is no history, or none is sent
            start, held = 0, self.since.copy()
        elif other_agent:  # of its history, only what it was told is new
            start, held = (
                0,
                Counter({mark: len(marks) for mark in marks if mark[0] == "assistant" or self.seen[mark]}),
            )
        elif fresh and not any(self.seen[mark] for mark in marks[: answers[-1] + 1] if mark[0] != "system"):
            start, held = 0, Counter()  # the spans between are lost
        else:  # the program rewrote the history, or went back in it
            start = answers[-1] + 1 if answers else 0
            held = Counter({mark: self.seen[mark] for mark in marks[start:]}) - Counter(marks[:start])
        news = []
        for at, mark in enumerate(marks):
            if mark[0] == "system":
                if not self.seen[mark]:
                    news.append(self.known[step.sent[at]])
            elif at >= start:
                message = self.known[step.sent[at]]
                if held[mark] > 0 and not message.tool_call_id:
                    held[mark] -= 1
                elif answers and not fresh and mark[1].startswith("Observation:"):  # a ReAct agent's result
                    news.append(message.model_copy(update={"role": "tool"}))
                elif other_agent and message.role == "user":  # one agent wrote it for another
                    self.seen[mark] += 1
                    news.append(message.model_copy(update={"role": "system"}))
                else:
                    news.append(message)
        return news

    def _add(self, message: Message, history: bool = False) -> None:
        mark = _key_of(message)
        if message.role == "tool":
            if not self._settle(message):
                return
        elif history and message.tool_calls and self.messages and self.messages[-1].tool_calls:
            if not all(call in self.waiting for call in message.tool_calls):
                extend(self.messages, message)  # parallel calls, listed one by one
        else:
            self.messages.append(message)
        self.seen[mark] += 1
        self.since[mark] += 1
        if message.role == "assistant":
            self.answer, self.since = mark, Counter()
            self.waiting = list(self.messages[-1].tool_calls)
            for call in message.tool_calls:
                self.results.pop(call.id, None)

    def _settle(self, result: Message) -> bool:
        """Add a call's result, unless it is there. A tool's span may have told of it without its text."""
        at = self.results.get(result.tool_call_id or "")
        if at is not None:
            if not self.messages[at].text:
                self.messages[at] = self.messages[at].model_copy(update={"text": result.text})
            return False
        call = next((call for call in self.waiting if result.tool_call_id in (call.id, None)), None)
        if call:
            self.waiting.remove(call)
            result = result.model_copy(update={"tool_call_id": call.id or None, "name": call.name})
        if result.tool_call_id:
            self.results[result.tool_call_id] = len(self.messages)
        self.messages.append(result)
        return True

    def _ran(self, run: ToolCall, result: Message, start: datetime | None, end: datetime | None) -> None:
        named = [call for call in self.waiting if call.name == run.name]
        same = [call for call in named if decoded(call.arguments) == decoded(run.arguments)]
        call = next(
            iter([call for call in self.waiting if run.id and call.id == run.id] or same or named), None
        )
        if call is None and run.id not in self.results:  # the program ran it without being asked
            call = run.model_copy(update={"id": run.id or f"run_{len(self.messages)}"})
            self.messages.append(Message(role="assistant", tool_calls=(call,), time=start))
        self._add(result.model_copy(update={"tool_call_id": (call or run).id or None, "time": end}))
