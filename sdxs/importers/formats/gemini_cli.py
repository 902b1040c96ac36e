"""Gemini CLI's chats: one JSON document, or JSON Lines in which a later record replaces an earlier one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sdxs.errors import InputError
from sdxs.importers.base import LogFormat, is_blank, sub_agent_title
from sdxs.importers.formats.projects import project_of
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Document, Message
from sdxs.protocol.speakers import attributed, is_injected
from sdxs.wire import read_messages
from sdxs.wire.blocks import read_call, text_of
from sdxs.wire.values import Json, as_list, count, first, kind_of, mapping, moment, objects, word

_TYPES = ("user", "gemini", "info", "warning", "error")
_FILES = "--- Content from referenced files ---"
_FOLDER = re.compile(
    r"(?:Workspace Directories:\*\*|working in the (?:directory|following directories):)\s+(?:- )?(.+)"
)
_OWN = re.compile(r"System: (?:Please continue|Potential loop)|\[System: |This is the Gemini CLI\. We are")
_EXIT = re.compile(r"^Exit Code: (-?\d{1,9})$", re.MULTILINE)


class GeminiCli(LogFormat):
    open_ended = True

    def __init__(self) -> None:
        super().__init__()
        self.head: Json = {}
        self.records: dict[str, Json] = {}
        self.undone: list[Json] = []
        self.misread: list[Message] = []

    @staticmethod
    def matches(record: Json) -> bool:
        if kind_of(record) == "gemini":
            return "content" in record
        told = "projectHash" in record or any(kind_of(m) == "gemini" for m in objects(record.get("messages")))
        return told and "sessionId" in record

    @staticmethod
    def continues(record: Json, memory: dict[str, str]) -> bool:
        said = kind_of(record) in _TYPES and "content" in record
        return "gemini" in memory and (said or "$set" in record or "$rewindTo" in record)

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        memory["gemini"] = word(record.get("sessionId")) or memory.get("gemini", "")
        return memory["gemini"]

    def add(self, record: Json) -> None:
        if "$rewindTo" in record:
            if (id := word(record["$rewindTo"])) in self.records:
                ids = list(self.records)
                self.undone += map(self.records.pop, ids[ids.index(id) :])
        elif kind_of(record) in _TYPES:
            self.records[self._key(record)] = record
        else:
            head = mapping(record.get("$set")) or record
            self.head |= {key: value for key, value in head.items() if key != "messages"}
            if "$set" in record and any(map(_is_answer, self.records.values())):
                self._retell(objects(head.get("messages")))
            else:
                for message in objects(head.get("messages")):
                    self.records[self._key(message)] = message
                with suppress(InputError):
                    self.misread = read_messages(objects(record.get("messages")))

    def finish(self) -> AgentLog:
        self.messages = list(map(attributed, _read(self.records.values())))
        context = (_FOLDER.search(message.text) for message in self.messages if message.injected)
        folders = [*(found[1].strip() for found in context if found), *as_list(self.head.get("directories"))]
        title = word(self.head.get("summary")) or ""
        if self.head.get("kind") == "subagent":
            title = title or sub_agent_title(self.messages)
            self.messages = [attributed(message, delegated=True) for message in self.messages]
        return AgentLog(
            id=word(self.head.get("sessionId")),
            messages=tuple(self.messages),
            title=title,
            project=project_of(next(iter(folders), None)),
            source="gemini_cli",
            left_out=tuple(_read(self.undone)),
            misread=tuple(self.misread),
        )

    def _key(self, record: Json) -> str:
        return word(record.get("id")) or f"#{len(self.records)}"

    def _retell(self, history: list[Json]) -> None:
        """The model's context was rebuilt. What was said stands, and a copy under a new id is no news."""
        listed = {self._key(record): record for record in history}
        earlier = {_text(r.get("content")) for id, r in self.records.items() if id not in listed}
        copies = not any(map(_is_answer, history))
        for id, record in listed.items():
            if _text(record.get("content")) in earlier or kind_of(record) == "gemini":
                if copies:
                    self.records.pop(id, None)
                elif _is_answer(record):
                    self.records.setdefault(id, record)
            else:
                self.records.setdefault(id, record)


def _read(records: Iterable[Json]) -> Iterator[Message]:
    waiting: set[str] = set()  # calls with no result yet
    notice = prompt = ""
    for record in records:
        kind = kind_of(record)
        if kind == "gemini":
            calls = objects(record.get("toolCalls")) or _inner(record.get("content"), "functionCall")
            if not is_blank(answer := _answer(record, calls)):
                yield answer
            waiting = {call.id for call in answer.tool_calls}
            for call in calls:
                if result := _result(call):
                    waiting.discard(result.tool_call_id or "")
                    yield result
        elif kind != "user":
            notice = _text(record.get("content"))
        elif responses := _inner(record.get("content"), "functionResponse"):
            for response in responses:
                call = {**response, "result": {"functionResponse": response}}
                if word(response.get("id")) in waiting and (result := _result(record | call)):
                    yield result
        else:
            for message in _said(record, prompt, notice):
                prompt = prompt if is_injected(message) else message.text
                yield message
            notice = ""


def _is_answer(record: Json) -> bool:
    """As against one that the program made up, or copied."""
    return kind_of(record) == "gemini" and bool(record.get("model") or isinstance(record.get("content"), str))


def _inner(content: object, key: str) -> list[Json]:
    return objects([part.get(key) for part in objects(as_list(content))])


def _text(content: object, glue: str = "\n") -> str:
    parts = ({"text": part} if isinstance(part, str) else mapping(part) for part in as_list(content))
    return glue.join(filter(None, (word(part.get("text")) for part in parts if not part.get("thought"))))


def _said(record: Json, prompt: str, notice: str) -> Iterator[Message]:
    """A hook's reason comes as a prompt: after a notice of it, or displayed as the prompt that it retries."""
    sent, _, files = _text(record.get("content")).partition(_FILES)
    sent, shown = sent.strip(), _text(record.get("displayContent")).strip()
    time = moment(record.get("timestamp"))
    retried = bool(shown) and shown == prompt and not (files or shown[:20] in sent or shown[0] == "/")
    if retried or _OWN.match(sent) or (sent and notice.rstrip().endswith(f"blocked: {sent}")):
        yield Message(role="system", text=sent, time=time, injected=True)
    elif shown.startswith("/"):  # a command of the user's own, and what it stands for
        yield Message(role="system", text=f"{shown}\n\n{sent}", time=time, injected=True)
    elif sent or files:
        documents = (Document(name="referenced files", text=files.strip()),) if files else ()
        yield Message(role="user", text=shown or sent, time=time, documents=documents)


def _answer(record: Json, calls: list[Json]) -> Message:
    tokens = mapping(record.get("tokens"))
    output = count(tokens.get("output"))
    return Message(
        role="assistant",
        text=_text(record.get("content"), ""),
        time=moment(record.get("timestamp")),
        tool_calls=tuple(map(read_call, calls)),
        model=word(record.get("model")),
        input_tokens=count(tokens.get("input")),
        output_tokens=None if output is None else count(output + (count(tokens.get("thoughts")) or 0)),
        cached_tokens=count(tokens.get("cached")) or None,
    )


def _result(call: Json) -> Message | None:
    """A command that fails still has the status "success"; its exit code is in the text."""
    id, failed = word(call.get("id")), call.get("status") in ("error", "cancelled")
    if call.get("result") is None and not failed:
        return None
    responses = _inner(call.get("result"), "functionResponse")
    own = next((one for one in responses if word(one.get("id")) == id), responses[0] if responses else {})
    response = mapping(own.get("response"))
    said = first(response, "error", "output")
    text = text_of(response or None if said is None else said) or _text(call.get("result"))
    failed = failed or bool(response.get("error"))
    shell = call.get("name") == "run_shell_command"
    if shell and (codes := _EXIT.findall(text[-300:])):
        failed = failed or int(codes[-1]) != 0
    return Message(
        role="tool",
        text=text or word(call.get("resultDisplay")) or "",
        name=word(call.get("name")),
        time=moment(call.get("timestamp")),
        tool_call_id=id,
        is_error=failed,
    )
