"""The arms. They share the first answer, and get the same further attempts with the same seeds."""

import hashlib
import json
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.recovery.tasks import Task
from sdxs.chat.loop import Loop, MemorySession
from sdxs.chat.providers import Provider, ProviderError, StreamState, ToolSpec
from sdxs.chat.vendors import for_openai
from sdxs.checks import catalog
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.results import ORACLE
from sdxs.wire.values import Json

FURTHER_ATTEMPTS = 2
RETRY = "That is wrong, try again."


class Cache:
    """Answers by request, one a line, so that a run can be stopped and resumed."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._answers: dict[str, Json] = {}
        for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else ():
            if line.endswith("}"):  # a killed run may leave half a line
                self._answers.update(json.loads(line))

    def get(self, request: object, ask: Callable[[], Json]) -> Json:
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        if key not in self._answers:
            self._answers[key] = ask()
            with self._lock, self._path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({key: self._answers[key]}))
        return self._answers[key]


class Seeded(Provider):
    """The model for one arm on one task. An answer is what it wrote within the token limit."""

    def __init__(self, model: Provider, cache: Cache, task: Task, seed: int) -> None:
        super().__init__(model.model)
        self._model, self._cache = model, cache
        self._seed = zlib.crc32(f"{task.id} {seed}".encode()) % 1_000_000
        self.calls = self.tokens = 0

    def _stream(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        state: StreamState,
    ) -> Iterator[str]:
        seed = self._seed + self.calls
        request = [self.model, self._model.options, seed, for_openai(context)]
        answer = self._cache.get(request, lambda: self._ask(context, seed))
        state.stop, state.input_tokens, state.output_tokens = "stop", answer["read"], answer["written"]
        self.calls += 1
        self.tokens += answer["read"] + answer["written"]
        yield answer["text"]

    def _ask(self, context: Sequence[Message], seed: int) -> Json:
        takes_seed = getattr(self._model, "kind", "") != "anthropic"
        try:
            answer = self._model.reply(context, **({"seed": seed} if takes_seed else {}))  # type: ignore[arg-type]
        except ProviderError as error:
            if "was empty" not in str(error):
                raise
            return {"text": "(empty)", "read": 0, "written": 0}
        if answer.interrupted and "token limit" not in answer.interrupted:
            raise ProviderError(answer.interrupted)
        return {"text": answer.text, "read": answer.input_tokens or 0, "written": answer.output_tokens or 0}


@dataclass(frozen=True)
class Outcome:
    right: bool
    tokens: int
    transcript: tuple[Message, ...]


def opening(task: Task, model: Provider) -> list[Message]:
    if not task.sharded:
        return list(task.opening)
    messages = [task.opening[0]]
    for shard in task.opening[1:]:
        messages += [model.reply(messages), shard]
    return messages


def untouched(task: Task, start: list[Message], model: Seeded) -> Outcome:
    answer = model.reply(start)
    return Outcome(task.passes(answer.text), model.tokens, (*start, answer))


def retry(task: Task, start: list[Message], model: Seeded) -> Outcome:
    messages = [*start, model.reply(start)]
    while not task.passes(messages[-1].text) and model.calls <= FURTHER_ATTEMPTS:
        messages.append(Message(role="user", text=RETRY))
        messages.append(model.reply(messages))
    return Outcome(task.passes(messages[-1].text), model.tokens, tuple(messages))


def joined(task: Task, start: list[Message], model: Seeded) -> Outcome:
    """All user turns in one fresh message, with any tool's result, under the same system prompt."""
    said = [
        f"{m.name}: {m.text}" if m.role == "tool" else m.text for m in start if m.role in ("user", "tool")
    ]
    fresh = [*(m for m in start if m.role == "system"), Message(role="user", text="\n".join(said))]
    answer = model.reply(start)
    while not task.passes(answer.text) and model.calls <= FURTHER_ATTEMPTS:
        answer = model.reply(fresh)
    return Outcome(task.passes(answer.text), model.tokens, (*fresh, answer))


def sdxs(task: Task, start: list[Message], model: Seeded) -> Outcome:
    """The product's own loop in auto mode, with its own detectors and the default profile."""
    session = MemorySession()
    session.append(*start)
    reply = Loop(session, model, mode="auto", oracles=[task.oracle]).resume()
    if model.calls > 1 + FURTHER_ATTEMPTS:
        raise RuntimeError(f"{task.id}: SDX-S took more attempts than the other arms may")
    return Outcome(task.passes(reply.text), model.tokens, tuple(session.monitor.messages))


def told(task: Task, start: list[Message], model: Seeded, profile: Json | None = None) -> Outcome:
    """The same loop with no oracle. As in the retry arm, the user only says that an answer is wrong."""
    session = MemorySession(Monitor(profile))
    session.append(*start)

    def stop_when_spent(_: str) -> None:
        if model.calls > FURTHER_ATTEMPTS:
            loop.cancel.set()

    loop = Loop(session, model, mode="auto", on_text=stop_when_spent)
    reply = loop.resume()
    while not task.passes(reply.text) and model.calls <= FURTHER_ATTEMPTS:
        reply = loop.send(RETRY)
    if model.calls > 1 + FURTHER_ATTEMPTS:
        raise RuntimeError(f"{task.id}: SDX-S took more attempts than the other arms may")
    return Outcome(task.passes(reply.text), model.tokens, tuple(session.monitor.messages))


def told_alone(task: Task, start: list[Message], model: Seeded) -> Outcome:
    """The same with every other rule muted, which shows what the rejections do by themselves."""
    muted = {id: "OFF" for id in catalog.built_in() if id != ORACLE and not id.startswith("hindsight.")}
    return told(task, start, model, {"sdxs": {"rule_levels": muted}})


ARMS: dict[str, Callable[[Task, list[Message], Seeded], Outcome]] = {
    "untouched": untouched,
    "retry": retry,
    "joined": joined,
    "sdxs": sdxs,
    "told": told,
    "told alone": told_alone,
}
