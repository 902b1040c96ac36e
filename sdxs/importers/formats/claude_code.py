"""Claude Code's session logs."""

from sdxs.importers.base import LogFormat, is_blank, sub_agent_title
from sdxs.importers.formats.claude_queue import Queue
from sdxs.importers.formats.projects import project_of
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import attributed, is_injected
from sdxs.wire import read_message
from sdxs.wire.blocks import text_of
from sdxs.wire.messages import extend
from sdxs.wire.usage import COUNTS
from sdxs.wire.values import Json, as_list, first, kind_of, mapping, word

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "custom-title", "ai-title")
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}  # the best first
_PEOPLE = (None, "human", "channel")  # the origins of what a person wrote


class ClaudeCode(LogFormat):
    open_ended = True

    def __init__(self) -> None:
        super().__init__()
        self.titles: dict[str, str] = {}
        self.project = ""
        self.queue = Queue()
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
        self.project = self.project or project_of(record.get("cwd"))
        if kind in _TITLES and (title := word(record.get(_TITLES[kind]))):
            self.titles[kind] = self.titles.get(kind, title) if kind == "summary" else title
        elif kind == "worktree-state":
            self.project = (
                project_of(mapping(record.get("worktreeSession")).get("originalCwd")) or self.project
            )
        elif kind == "queue-operation":
            self.queue.add(record)
        elif kind == "attachment":
            self._attached(record, mapping(record.get("attachment")))
        elif kind in ("user", "assistant"):
            session = word(first(record, "sessionId", "session_id"))
            if not record.get("isSidechain"):
                self.id = session or self.id
            elif not self.id:
                self.id = f"{session}:agent-{word(first(record, 'agentId', 'slug', 'uuid'))}"
            raw = record.get("message")
            raw = {**(raw if isinstance(raw, dict) else {"content": raw}), "time": record.get("timestamp")}
            if record.get("isSidechain") and kind == "user" and not self.messages:
                self.titles["summary"] = sub_agent_title(read_message({**raw, "role": kind}))
            (self._said if kind == "user" else self._answered)(record, {**raw, "role": kind})
        if uuid:
            self.ends[uuid] = len(self.messages)

    def finish(self) -> AgentLog:
        return AgentLog(
            id=self.id,
            messages=tuple(map(attributed, self.messages)),
            title=next((self.titles[kind] for kind in _TITLES if kind in self.titles), ""),
            project=self.project,
            source="claude_code",
        )

    def _attached(self, record: Json, attachment: Json) -> None:
        """What reached the model between two steps. Most attachments are only the program's reminders."""
        raw = {"role": "user", "time": record.get("timestamp")}
        if kind_of(attachment) == "queued_command":
            self.queue.shown(text_of(attachment.get("prompt")))
            typed = attachment.get("commandMode") in (None, "prompt") and not attachment.get("isMeta")
            flags = {"isMeta": not typed, "isSidechain": record.get("isSidechain")}
            self._said(attachment | flags, raw | {"content": attachment.get("prompt")})
        elif kind_of(attachment) == "hook_additional_context":
            self._said({"isMeta": True}, raw | {"content": attachment.get("content")})

    def _said(self, record: Json, raw: Json) -> None:
        typed: list[object] = []
        injected: list[object] = []
        not_typed = any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
        not_typed = not_typed or mapping(record.get("origin")).get("kind") not in _PEOPLE
        for block in as_list(raw.get("content")):
            text = block if isinstance(block, str) else mapping(block).get("text")
            is_context = isinstance(text, str) and (not_typed or is_injected(Message(role="user", text=text)))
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
            if "uuid" in record:
                self.queue.shown(prompts[-1].text)

    def _answered(self, record: Json, raw: Json) -> None:
        if record.get("isApiErrorMessage") or raw.get("model") == "<synthetic>":  # the program spoke
            raw = {"role": "system", "content": raw.get("content"), "time": raw["time"]}
        reply = word(raw.get("id"))
        for queued in self.queue.take() if reply is None or reply != self.reply else ():
            self._said({}, queued | {"role": "user"})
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
    return message.model_copy(update=dict.fromkeys(COUNTS))
