"""Cursor's agent transcripts. They have the calls and no results, and no id."""

import re
from contextlib import suppress
from datetime import datetime

from sdxs.importers.base import LogFormat, is_blank
from sdxs.importers.formats.projects import project_of
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import attributed
from sdxs.wire import read_message
from sdxs.wire.values import Json, mapping, moment

_TIME = re.compile(r"<timestamp>([^<]{0,80})</timestamp>")
_CLOCK = re.compile(r"\w+, (.+) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)")
_FOLDER = re.compile(r"^Workspace Path: (.+)", re.MULTILINE)


class Cursor(LogFormat):
    open_ended = True

    def __init__(self) -> None:
        super().__init__()
        self.project = ""
        self.misread: list[Message] = []

    @staticmethod
    def matches(record: Json) -> bool:
        shaped = record.keys() == {"role", "message"} and record["role"] in ("user", "assistant")
        return shaped and isinstance(mapping(record["message"]).get("content"), list)

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        return ""

    def add(self, record: Json) -> None:
        self.misread.append(Message(role=record["role"]))
        for message in read_message({"role": record["role"], "content": record["message"]["content"]}):
            if message.role == "assistant":  # the mark stands for its reasoning
                message = message.model_copy(update={"text": message.text.removesuffix("[REDACTED]").strip()})
            parts = self._separated(message) if message.role == "user" else [message]
            self.messages += (part for part in parts if not is_blank(part))

    def finish(self) -> AgentLog:
        messages = tuple(map(attributed, self.messages))
        return AgentLog(messages=messages, project=self.project, source="cursor", misread=tuple(self.misread))

    def _separated(self, message: Message) -> list[Message]:
        """What the program put round the prompt, and the prompt."""
        stamp = _TIME.search(message.text)
        text, time = _TIME.sub("", message.text, 1), _moment(stamp[1]) if stamp else None
        before, opened, rest = text.partition("<user_query>")
        typed, closed, after = rest.rpartition("</user_query>")
        context, typed = (f"{before}{after}".strip(), typed) if opened and closed else ("", text)
        if folder := _FOLDER.search(text):
            self.project = self.project or project_of(folder[1].strip())
        prompt = message.model_copy(update={"text": typed.strip(), "time": time})
        return [Message(role="system", text=context, time=time), prompt]


def _moment(text: str) -> datetime | None:
    """As in "Monday, Aug 24, 2026, 3:01 PM (UTC-5)"."""
    if clock := _CLOCK.fullmatch(text):
        with suppress(ValueError):
            zone = f"{int(clock[2] or 0):+03}{clock[3] or '00'}"
            return moment(datetime.strptime(f"{clock[1]} {zone}", "%b %d, %Y, %I:%M %p %z").isoformat())
    return None
