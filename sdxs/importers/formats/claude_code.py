"""Claude Code's session logs."""

import re

from sdxs.importers.base import Log, is_blank
from sdxs.protocol.messages import Conversation, Message
from sdxs.wire import read_message
from sdxs.wire.messages import extend
from sdxs.wire.values import Json, as_list, first, kind_of, mapping, word

_INJECTED = re.compile(
    r"\s*(?:<(?:command-\w+|local-command-\w+|bash-(?:input|stdout|stderr)|system-reminder|ide_\w+"
    r"|task-notification|user-prompt-submit-hook|user-memory-input)>|\[Request interrupted by user)"
)
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "custom-title")


class ClaudeCode(Log):
    open_ended = True

    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.ends: dict[str, int] = {}  # how many messages there were after each record
        self.prompt = -1  # the index of the latest prompt
        self.reply: str | None = None  # the id that the lines of one reply share

    @staticmethod
    def matches(record: Json) -> bool:
        kind = _kind(record)
        if kind in ("user", "assistant") and "message" in record:
            return True
        return kind in _BOOKKEEPING or (bool(kind) and "sessionId" in record and "role" not in record)

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        """A sub-agent has a conversation of its own. A resumed session changes its id and goes on."""
        side = "side " if record.get("isSidechain") else ""
        own = word(first(record, "sessionId", "session_id"))
        if side:
            own = f"{own}:{word(first(record, 'agentId', 'uuid'))}"
        key = memory.get(f"{side}{word(record.get('parentUuid'))}") or memory.get(f"session {own}")
        if own is None or (not key and "main" not in memory and not side):
            key = memory.get("main", "first")
        key = key or own or ""
        if own:
            memory[f"session {own}"] = key
            if not side:
                memory["main"] = key
        if uuid := word(record.get("uuid")):
            memory[side + uuid] = key
        return key

    def add(self, record: Json) -> None:
        uuid, kind = word(record.get("uuid")), _kind(record)
        if uuid in self.ends:
            return
        self.title = word(record.get("customTitle")) or self.title or word(record.get("summary")) or ""
        if kind in ("user", "assistant"):
            session = word(first(record, "sessionId", "session_id"))
            if not record.get("isSidechain"):
                self.id = session or self.id
            elif not self.id:
                self.id = f"{session}:agent-{word(first(record, 'agentId', 'slug', 'uuid'))}"
            raw = record.get("message")
            raw = {**(raw if isinstance(raw, dict) else {"content": raw}), "time": record.get("timestamp")}
            (self._said if kind == "user" else self._answered)(record, {**raw, "role": kind})
        if uuid:
            self.ends[uuid] = len(self.messages)

    def finish(self) -> Conversation:
        return Conversation(id=self.id, messages=tuple(self.messages), title=self.title, source="claude_code")

    def _said(self, record: Json, raw: Json) -> None:
        typed: list[object] = []
        injected: list[object] = []
        not_typed = any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
        for block in as_list(raw.get("content")):
            text = block if isinstance(block, str) else mapping(block).get("text")
            is_context = isinstance(text, str) and (not_typed or _INJECTED.match(text))
            (injected if is_context else typed).append(block)
        said = read_message({**raw, "content": typed})
        results = [message for message in said if message.role == "tool"]
        prompts = [message for message in said if message.role == "user" and not is_blank(message)]
        context = [m for m in read_message({**raw, "role": "system", "content": injected}) if not is_blank(m)]
        fork = self.ends.get(word(record.get("parentUuid")) or "", len(self.messages))
        if prompts and not results and fork <= self.prompt:  # the user went back to an earlier point
            del self.messages[fork:]
        self.messages += (*results, *context, *prompts)
        if prompts:
            self.prompt = len(self.messages) - 1

    def _answered(self, record: Json, raw: Json) -> None:
        if record.get("isApiErrorMessage") or raw.get("model") == "<synthetic>":  # the program spoke
            raw = {"role": "system", "content": raw.get("content"), "time": raw["time"]}
        reply = word(raw.get("id"))
        for message in read_message(raw):
            if is_blank(message):
                continue
            if message.role != "assistant" or reply is None or reply != self.reply:
                self.messages.append(message)
            elif self.messages and self.messages[-1].role == "assistant":
                extend(self.messages, message)
            else:
                self.messages.append(_counted(message))
            self.reply = reply


def _kind(record: Json) -> str:
    kind = kind_of(record).strip().lower()
    role = mapping(record.get("message")).get("role")
    return role if kind and role in ("user", "assistant") and "uuid" in record else kind


def _counted(message: Message) -> Message:
    """Every line of a reply repeats its token counts."""
    return message.model_copy(update={"input_tokens": None, "output_tokens": None})
