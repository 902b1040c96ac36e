"""Codex CLI's rollout logs."""

import re

from sdxs.importers.base import Log, is_blank
from sdxs.protocol.messages import Conversation, Message
from sdxs.wire import read_message
from sdxs.wire.messages import extend, stamp
from sdxs.wire.values import Json, count, decoded, first, kind_of, mapping, moment, word

_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
_INJECTED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|user_shell_command|user_action|turn_aborted|skill"
    r"|subagent_notification|permissions instructions|INSTRUCTIONS)>|# AGENTS\.md instructions)"
)
_IDE_REQUEST = "## My request for Codex:"
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})\s*$", re.M)
_REFUSED = re.compile(
    r"apply_patch verification failed|failed (?:to parse|in sandbox)|\w+ (?:command )?rejected|aborted"
)
_EVENTS = {"user_message": "user", "agent_message": "assistant"}


class Codex(Log):
    open_ended = True

    def __init__(self) -> None:
        super().__init__()
        self.model: str | None = None
        self.echoes: set[int] = (
            set()
        )  # messages taken from events, which count only where no item is a message
        self.has_items = False
        self.total: object = None

    @staticmethod
    def matches(record: Json) -> bool:
        return (kind_of(record) in _TYPES and "payload" in record) or _is_early(record)

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        if kind_of(record) == "session_meta" or "instructions" in record:
            memory["codex"] = word((mapping(record.get("payload")) or record).get("id")) or ""
        return memory.get("codex", "")

    def add(self, record: Json) -> None:
        kind, payload = kind_of(record), mapping(record.get("payload"))
        if kind == "session_meta" or "instructions" in record:
            self.id = word((payload or record).get("id"))
        elif kind == "turn_context":
            self.model = word(payload.get("model")) or self.model
        elif kind == "event_msg":
            self._event(payload, record)
        elif kind == "response_item" or (kind and "payload" not in record):
            self._item(payload or record, record)

    def finish(self) -> Conversation:
        return Conversation(id=self.id, messages=tuple(self.messages), source="codex")

    def _item(self, item: Json, record: Json) -> None:
        if "role" in item and not self.has_items:
            self.has_items = True
            self.messages = [message for i, message in enumerate(self.messages) if i not in self.echoes]
        for message in stamp(read_message(item), time=moment(record.get("timestamp")), model=self.model):
            if message.tool_calls:
                extend(self.messages, message)
            elif message.role == "tool":
                self.messages.append(_outcome(message))
            else:
                self.messages += (part for part in _separated(message) if not is_blank(part))

    def _event(self, event: Json, record: Json) -> None:
        kind, info = kind_of(event), mapping(event.get("info"))
        if kind in _EVENTS and not self.has_items:
            self.echoes.add(len(self.messages))
            raw = {"role": _EVENTS[kind], "content": word(event.get("message")), "model": self.model}
            self.messages += read_message({**raw, "time": record.get("timestamp")})
        elif (
            kind == "token_count"
            and info
            and (total := first(info, "total_token_usage") or info) != self.total
        ):
            self.total = total
            usage = mapping(info.get("last_token_usage"))
            tokens = {key: count(usage.get(key)) for key in ("input_tokens", "output_tokens")}
            self.messages[-20:] = stamp(self.messages[-20:], **tokens)


def _is_early(record: Json) -> bool:
    """The first rollouts had a header, then bare items."""
    return record.get("record_type") == "state" or record.keys() - {"git"} == {
        "id",
        "timestamp",
        "instructions",
    }


def _separated(message: Message) -> list[Message]:
    """What the person typed, apart from what the program put around it."""
    if message.role != "user":
        return [message]
    if _INJECTED.match(message.text):
        return [message.model_copy(update={"role": "system"})]
    context, found, request = message.text.rpartition(_IDE_REQUEST)
    if not found:
        return [message]
    before = Message(role="system", text=context.strip(), time=message.time)
    return [before, message.model_copy(update={"text": request.strip()})]


def _outcome(result: Message) -> Message:
    """There is no error flag: failure is an exit code, in text or in JSON, or a bare sentence."""
    data = mapping(decoded(result.text))
    code = mapping(data.get("metadata")).get("exit_code")
    if isinstance(code, int) and isinstance(data.get("output"), str):
        text = word(f"Exit code: {code}\nOutput:\n{data['output']}")
        return result.model_copy(update={"text": text, "is_error": code != 0})
    if match := _EXIT.search(result.text[:300].partition("Output:")[0]):
        return result.model_copy(update={"is_error": int(match[1]) != 0})
    return result.model_copy(update={"is_error": True}) if _REFUSED.match(result.text) else result
