"""GitHub Copilot CLI's event logs."""

import re
from datetime import datetime

from sdxs.importers.base import LogFormat, is_blank
from sdxs.importers.formats.projects import project_of
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import attributed
from sdxs.wire.blocks import read_call, text_of
from sdxs.wire.messages import extend
from sdxs.wire.values import Json, count, first, kind_of, mapping, moment, objects, word

_TYPE = re.compile(r"session\.(?:start|resume)|(?:user|assistant|system)\.message|tool\.execution_\w+")
_EXIT = re.compile(r"<[^<>\n]{0,80}exit code (-?\d{1,9})>\s*\Z")


class CopilotCli(LogFormat):
    open_ended = True

    def __init__(self) -> None:
        super().__init__()
        self.title = self.project = ""
        self.model: str | None = None
        self.calls: dict[str, str] = {}  # the tool of each call that awaits its result
        self.instructed = False

    @staticmethod
    def matches(record: Json) -> bool:
        return bool(_TYPE.fullmatch(kind_of(record))) and isinstance(record.get("data"), dict)

    @staticmethod
    def continues(record: Json, memory: dict[str, str]) -> bool:
        return "copilot" in memory and bool(kind_of(record)) and isinstance(record.get("data"), dict)

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        if kind_of(record) == "session.start":
            memory["copilot"] = word(record["data"].get("sessionId")) or ""
        return memory.setdefault("copilot", "")

    def add(self, record: Json) -> None:
        kind, data, time = kind_of(record), record["data"], moment(record.get("timestamp"))
        if record.get("agentId") or data.get("parentToolCallId"):  # a sub-agent's; its report is a result
            return
        self.model = word(first(data, "model", "newModel", "selectedModel")) or self.model
        if kind in ("session.start", "session.resume"):
            context = mapping(data.get("context"))
            self.id = self.id or word(data.get("sessionId"))
            self.project = self.project or project_of(
                first(context, "gitRoot", "cwd"), context.get("repository")
            )
        elif kind == "session.title_changed":
            self.title = word(data.get("title")) or self.title
        elif kind == "user.message":
            self._say(data.get("content"), time, typed=data.get("source") in (None, "user"))
        elif kind == "system.notification" or (kind == "system.message" and not self.instructed):
            self.instructed |= kind == "system.message"  # it is written again and again
            self._say(data.get("content"), time)
        elif kind == "assistant.message":
            self._answer(data, objects(data.get("toolRequests")), time)
        elif kind == "tool.execution_start" and word(data.get("toolCallId")) not in self.calls:
            self._answer({}, [data], time)
        elif kind == "tool.execution_complete":
            self._result(data, time)

    def finish(self) -> AgentLog:
        messages = tuple(map(attributed, self.messages))
        return AgentLog(
            id=self.id, messages=messages, title=self.title, project=self.project, source="copilot_cli"
        )

    def _say(self, content: object, time: datetime | None, typed: bool = False) -> None:
        if text := text_of(content).strip():
            self.messages.append(Message(role="user" if typed else "system", text=text, time=time))

    def _answer(self, data: Json, requests: list[Json], time: datetime | None) -> None:
        answer = Message(
            role="assistant",
            text=text_of(data.get("content")),
            time=time,
            tool_calls=tuple(map(read_call, requests)),
            model=self.model,
            output_tokens=count(data.get("outputTokens")),
        )
        self.calls |= {call.id: call.name for call in answer.tool_calls}
        if not data:
            extend(self.messages, answer)
        elif not is_blank(answer):
            self.messages.append(answer)

    def _result(self, data: Json, time: datetime | None) -> None:
        """`success` says that the tool ran. How a command ended is at the end of the text."""
        id, error = word(data.get("toolCallId")), data.get("error")
        text = text_of(mapping(data.get("result")).get("content") or mapping(error).get("message", error))
        code = _EXIT.search(text[-200:])
        failed = data.get("success") is False or (bool(int(code[1])) if code else None)
        name = self.calls.pop(id or "", None)
        self.messages.append(
            Message(role="tool", text=text, name=name, time=time, tool_call_id=id, is_error=failed)
        )
