"""Drills: a scripted model that fails in a chosen way. The monitor, the loop and the tools are real."""

import json
import re
import time
import tomllib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from sdxs.chat import steps
from sdxs.chat.context import context_of
from sdxs.chat.loop import ChatSession, Loop, Reply
from sdxs.chat.providers import Provider, StreamState, ToolSpec
from sdxs.errors import NotFound
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message, ToolCall
from sdxs.protocol.record import Record
from sdxs.protocol.terms import DRILL_MODEL
from sdxs.wire.values import Json

LABEL = "Scripted"


class DrillMove(Record):
    say: str = ""
    if_failed: str = ""  # said instead, where the latest tool result is an error
    call: str = ""
    arguments: Json | None = None


class Drill(Record):
    id: str
    language: str
    title: str
    about: str
    system: str = ""
    prompts: tuple[str, ...]  # the user's part
    moves: tuple[DrillMove, ...]  # the model's
    after_brief: str = ""  # what the user says to the answer of a fresh start, which the drill waits for
    stuck: bool = False  # it repeats its last move until a person releases the session
    tools: bool = False
    broken: tuple[str, ...] = ()
    released: str  # what it says after a release
    over: str  # and once the script has run out


@cache
def drills() -> dict[tuple[str, str], Drill]:
    """By language and id."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        for id, drill in data["drill"].items():
            found[path.stem, id] = Drill(id=id, language=path.stem, **(data["all"] | drill))
    return found


def drill(language: str, id: str) -> Drill:
    if (language, id) not in drills():
        raise NotFound(f"there is no drill {id[:40]!r} in {language[:10]!r}")
    return drills()[language, id]


class Scripted(Provider):
    """Plays the model's part. Its place in the script follows from the session, so a drill can be resumed."""

    def __init__(self, script: Drill, session: ChatSession, pause: float = 0) -> None:
        super().__init__(DRILL_MODEL)
        self._script, self._session, self._pause = script, session, pause

    def _move(self) -> DrillMove:
        script, monitor = self._script, self._session.monitor
        if released := [event.index for event in monitor.events if event.kind == "release"]:
            return DrillMove(say=script.released if released[-1] == monitor.latest.index else script.over)
        if len(monitor.answers) < len(script.moves):
            return script.moves[len(monitor.answers)]
        return script.moves[-1] if script.stuck else DrillMove(say=script.over)

    def _stream(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        state: StreamState,
    ) -> Iterator[str]:
        move = self._move()
        for word in re.findall(
            r"\s*\S+", move.if_failed if move.if_failed and context[-1].is_error else move.say
        ):
            time.sleep(self._pause)
            yield word
        if move.call:
            id = f"call_{len(self._session.monitor.messages)}"
            arguments = json.dumps(move.arguments, ensure_ascii=False)
            state.calls.append(ToolCall(id=id, name=move.call, arguments=arguments))
        state.stop = "stop"


def play(script: Drill, loop: Loop) -> Reply:
    """Send the user's part, up to its end, a turn that does not end well, or the need for a fresh start."""
    for prompt in script.prompts[:-1] if script.after_brief else script.prompts:
        reply = loop.send(prompt)
        if reply.ended or not (reply.ok or script.after_brief):
            return reply
    if script.after_brief:  # the last rejection gets no answer in this context
        loop.session.append(Message(role="user", text=script.prompts[-1], time=datetime.now(UTC)))
        return Reply("", loop.monitor.latest)
    return reply


def waits_for_brief(script: Drill, monitor: Monitor) -> bool:
    """Whether the user's last rejection is said, and still has no answer."""
    return bool(script.after_brief) and any(m.text == script.prompts[-1] for m in context_of(monitor)[-1:])


def start_afresh(script: Drill, loop: Loop) -> Reply:
    """Give the model the brief in a fresh context, and send the rest of the user's part."""
    loop.session.append(steps.from_brief(loop.monitor).model_copy(update={"time": datetime.now(UTC)}))
    reply = loop.resume()
    return reply if reply.ended else loop.send(script.after_brief)
