"""Codex CLI's rollout logs."""

import re

from sdxs.importers.base import LogFormat, is_blank, sub_agent_title
from sdxs.importers.formats.projects import project_of
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import attributed, is_typed
from sdxs.wire import read_message
from sdxs.wire.messages import extend, stamp
from sdxs.wire.usage import token_counts
from sdxs.wire.values import Json, count, decoded, first, kind_of, mapping, moment, word

_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
_IDE_REQUEST = "## My request for Codex:"
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})\s*$", re.M)
_REFUSED = re.compile(
    r"apply_patch verification failed|failed (?:to parse|in sandbox)|\w+ (?:command )?rejected|aborted"
)
_EVENTS = {"user_message": "user", "agent_message": "assistant"}


class Codex(LogFormat):
    open_ended = True

    def __init__(self) -> None:
        super().__init__()
        self.model: str | None = None
        self.echoes: set[int] = set()  # messages taken from events, which count until an item is a message
        self.left_out: list[Message] = []
        self.inheriting = False
        self.meta: Json = {}
        self.title = ""
        self.project = ""
        self.has_items = False
        self.total: object = None

    @staticmethod
    def matches(record: Json) -> bool:
        return (kind_of(record) in _TYPES and "payload" in record) or _is_early(record)

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        """A fork's own header is followed by the history that it copied, with its ancestors' headers."""
        if kind_of(record) == "session_meta" or "instructions" in record:
            meta = mapping(record.get("payload")) or record
            id = word(meta.get("id")) or ""
            if "codex" not in memory or memory.get(f"codex heir of {id}") != memory["codex"]:
                memory["codex"] = id
            if parent := _parent(meta):
                memory[f"codex heir of {parent}"] = memory["codex"]
        return memory.get("codex", "")

    def add(self, record: Json) -> None:
        kind, payload = kind_of(record), mapping(record.get("payload"))
        inheriting = self._is_inherited(record)
        if self.inheriting and not inheriting:
            self._leave_out(0)
        self.inheriting = inheriting
        if kind == "session_meta" or "instructions" in record:
            self.meta = self.meta or {"timestamp": record.get("timestamp")} | (payload or record)
            self.id = word(self.meta.get("id"))
            repository = mapping(self.meta.get("git")).get("repository_url")
            self.project = project_of(self.meta.get("cwd"), repository) or self.project
        elif kind == "turn_context":
            self.project = self.project or project_of(payload.get("cwd"))
            self.model = word(payload.get("model")) or self.model
        elif kind == "event_msg":
            self._event(payload, record)
        elif kind == "response_item" or (kind and "payload" not in record):
            self._item(payload or record, record)

    def finish(self) -> AgentLog:
        if self.inheriting:
            self._leave_out(0)
        helper = _helper(self.meta)
        tasks = [message for message in self.messages if is_typed(message)][-1:] if helper else []
        return AgentLog(
            id=self.id,
            messages=tuple(attributed(message, delegated=bool(helper)) for message in self.messages),
            title=self.title or (helper and sub_agent_title(tasks, helper)),
            project=self.project,
            source="codex",
            left_out=tuple(self.left_out),
            forked_from=_parent(self.meta),
            forked_at=moment(self.meta.get("timestamp")) if _parent(self.meta) else None,
        )

    def _is_inherited(self, record: Json) -> bool:
        """A sub-agent's log may begin with a copy of its parent's, which is not its own work."""
        start, place = count(self.meta.get("subagent_history_start_ordinal")), count(record.get("ordinal"))
        return start is not None and place is not None and place < start

    def _undo(self, turns: int) -> None:
        starts = [i for i, m in enumerate(self.messages) if is_typed(m)]
        if starts and turns:
            self._leave_out(starts[-min(turns, len(starts))])

    def _leave_out(self, start: int) -> None:
        self.left_out += self.messages[start:]
        del self.messages[start:]
        self.echoes = {index for index in self.echoes if index < start}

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
        if kind == "thread_rolled_back":
            self._undo(count(event.get("num_turns")) or 0)
        elif kind == "thread_name_updated":
            self.title = word(event.get("thread_name")) or self.title
        elif kind in _EVENTS and not self.has_items:
            self.echoes.add(len(self.messages))
            raw = {"role": _EVENTS[kind], "content": word(event.get("message")), "model": self.model}
            self.messages += read_message({**raw, "time": record.get("timestamp")})
        elif (
            kind == "token_count"
            and info
            and (total := first(info, "total_token_usage") or info) != self.total
        ):
            self.total = total
            tokens = token_counts(mapping(info.get("last_token_usage")))
            self.messages[-20:] = stamp(self.messages[-20:], **tokens)


def _is_early(record: Json) -> bool:
    """The first rollouts had a header, then bare items."""
    return record.get("record_type") == "state" or record.keys() - {"git"} == {
        "id",
        "timestamp",
        "instructions",
    }


def _parent(meta: Json) -> str | None:
    spawned = mapping(mapping(mapping(meta.get("source")).get("subagent")).get("thread_spawn"))
    return word(first(spawned | meta, "forked_from_id", "parent_thread_id"))


def _helper(meta: Json) -> str:
    """What to call a session that the program started, such as a reviewer's; nothing for a person's."""
    source, thread = mapping(meta.get("source")), word(meta.get("thread_source")) or ""
    if not (source.keys() & {"subagent", "internal"} or thread == "subagent" or "guardian" in thread):
        return ""
    kind = first(source, "subagent", "internal")
    kind = word(mapping(kind).get("other") or kind) or thread
    if "guardian" in kind or "review" in kind:
        return "Reviewer"
    return f"Sub-agent {word(meta.get('agent_nickname')) or ''}".strip()


def _separated(message: Message) -> list[Message]:
    """What the person typed, apart from what the program put around it."""
    if message.role != "user":
        return [message]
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
