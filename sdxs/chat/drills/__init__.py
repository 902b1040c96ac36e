"""Drills: a scripted model that fails in a chosen way. The monitor, the loop and the tools are real."""

import json
import re
import time
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from sdxs.chat.loop import Loop, Reply, Session
from sdxs.chat.providers import Draft, Provider, ToolSpec
from sdxs.errors import NotFound
from sdxs.protocol.messages import Message
from sdxs.protocol.record import Record
from sdxs.wire.values import Json

LABEL = "Scripted"
MODEL = "scripted-drill"


class Move(Record):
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
    moves: tuple[Move, ...]  # the model's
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

    def __init__(self, script: Drill, session: Session, pause: float = 0) -> None:
        super().__init__(MODEL)
        self._script, self._session, self._pause = script, session, pause

    def _move(self) -> Move:
        script, monitor = self._script, self._session.monitor
        if released := [event.index for event in monitor.events if event.kind == "release"]:
            return Move(say=script.released if released[-1] == monitor.latest.index else script.over)
        if len(monitor.answers) < len(script.moves):
            return script.moves[len(monitor.answers)]
        return script.moves[-1] if script.stuck else Move(say=script.over)

    def _stream(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        draft: Draft,
    ) -> Iterator[str]:
        move = self._move()
        for word in re.findall(
            r"\s*\S+", move.if_failed if move.if_failed and context[-1].is_error else move.say
        ):
            time.sleep(self._pause)
            yield word
        if move.call:
            id = f"call_{len(self._session.monitor.messages)}"
            draft.calls[0] = {
                "id": id,
                "name": move.call,
                "arguments": json.dumps(move.arguments, ensure_ascii=False),
            }
        draft.stop = "stop"


def play(script: Drill, loop: Loop) -> Reply:
    """Send the user's part, up to its end or to a turn that does not end well."""
    for prompt in script.prompts:
        if not (reply := loop.send(prompt)).ok:
            break
    return reply
