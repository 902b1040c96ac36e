"""Cline's tasks: `api_conversation_history.json`, and the newer `ID.messages.json`.

Both hold Anthropic's messages. Cline speaks to the person through tools, and their reply comes as the result.
In the older tasks a call is XML in the answer, and its result is text in the next user message.
"""

import re
from contextlib import suppress

from sdxs.errors import InputError
from sdxs.identity import chain
from sdxs.importers.base import LogFormat, Unrecognised, is_blank, sub_agent_title
from sdxs.importers.formats.projects import project_of
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Conversation, Message, ToolCall
from sdxs.protocol.speakers import attributed
from sdxs.wire import read_message
from sdxs.wire.blocks import blocks_of, read_call, text_of
from sdxs.wire.values import Json, as_json, count, decoded, first, kind_of, mapping, moment, objects, word

_SPEECH = {  # tools that only talk, and the argument that holds the words
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "ask_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
_TOOLS = """
execute_command read_file write_to_file replace_in_file apply_patch apply_diff insert_content search_files
list_files list_code_definition_names browser_action use_mcp_tool access_mcp_resource load_mcp_documentation
web_fetch web_search new_task new_rule condense summarize_task report_bug use_skill use_subagents
"""
_NAME = "|".join((*_TOOLS.split(), *_SPEECH))
_CALL = re.compile(rf"<({_NAME}|thinking)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_ARGUMENT = re.compile(r"<(\w{1,30})>\n?(.*?)\n?(?:</\1>|\Z)", re.DOTALL)
_RESULT = re.compile(r"\[(\w{1,60})(?:\]| (?s:.{0,5000}?)\]) Result:\s*")
_TYPED = re.compile(
    r"(?:\A\s*+|^(?:The user|You seem|New |Command is still|<mode_notice)[^\n]{0,300}?\n?)"
    r"<(task|feedback|answer|user_message|user_input)(?: [^<>]{0,100})?>(?s:(.*?))(?:</\1>|\Z)",
    re.MULTILINE,
)
_ENVIRONMENT = re.compile(r"<environment_details>.*?(?:</environment_details>|\Z)", re.DOTALL)
_FOLDER = re.compile(r"Current Work(?:ing|space) Directory \((.{1,500})\) Files|Working Directory: (.+)")
_OWN = ("[TASK RESUMPTION]", "[ERROR]", "[SYSTEM]", "[NOTE]")
_FAILED = ("The tool execution failed", "The user denied this operation")


class Cline(LogFormat):
    def __init__(self) -> None:
        super().__init__()
        self.head: Json = {}
        self.project = ""
        self.waiting: list[ToolCall] = []
        self.misread: list[Message] = []

    @staticmethod
    def matches(record: Json) -> bool:
        if "messages" in record:
            return "sessionId" in record and record.get("agent") in ("lead", "subagent", "teammate")
        if record.get("role") != "user":
            return False
        text = "\n".join(word(block.get("text")) or "" for block in objects(record.get("content")))
        return text.startswith(("<task>", "<user_message>")) and "<environment_details>" in text

    @staticmethod
    def continues(record: Json, memory: dict[str, str]) -> bool:
        return "cline" in memory and record.get("role") in ("user", "assistant") and "content" in record

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        return word(record.get("sessionId")) or memory.setdefault("cline", "")

    def add(self, record: Json) -> None:
        if "messages" in record:
            self.head, self.id = record, word(record.get("sessionId"))
            self._note_folder(text_of(record.get("system_prompt")))
        for raw in objects(record["messages"]) if "messages" in record else [record]:
            with suppress(InputError):
                self.misread += read_message(raw)
            read = self._answered if raw.get("role") == "assistant" else self._said
            time = moment(raw.get("ts"))
            for message in read(raw, blocks_of(raw.get("content"), "a content block")):
                if not is_blank(message):
                    self.messages.append(message.model_copy(update={"time": time}))

    def finish(self) -> AgentLog:
        """An older task does not hold its id. Its first message tells the time, so that is its own."""
        delegated = self.head.get("agent", "lead") != "lead"
        return AgentLog(
            id=self.id or "".join(f"cline-{digest}" for digest in chain(self.misread[:1])),
            messages=tuple(attributed(message, delegated=delegated) for message in self.messages),
            title=sub_agent_title(self.messages) if delegated else "",
            project=self.project,
            source="cline",
            misread=tuple(self.misread),
        )

    def _note_folder(self, text: str) -> None:
        if not self.project and (folder := _FOLDER.search(text)):
            self.project = project_of((folder[1] or folder[2]).strip())

    def _answered(self, raw: Json, blocks: list[Json]) -> list[Message]:
        written = "\n".join(word(block.get("text")) or "" for block in blocks)
        self.waiting = [read_call(block) for block in blocks if kind_of(block) == "tool_use"]
        for name, body in [] if self.head else _CALL.findall(written):
            if name != "thinking":
                id = f"call_{len(self.messages)}_{len(self.waiting)}"
                self.waiting.append(
                    ToolCall(id=id, name=name, arguments=as_json(dict(_ARGUMENT.findall(body))))
                )
        texts = [written if self.head else _CALL.sub("", written)]
        for call in self.waiting:
            texts.append(text_of(mapping(decoded(call.arguments)).get(_SPEECH.get(call.name, ""))))
        metrics = mapping(raw.get("metrics"))
        tokens = metrics | mapping(metrics.get("tokens"))
        answer = Message(
            role="assistant",
            text="\n\n".join(filter(None, map(str.strip, texts))),
            tool_calls=tuple(call for call in self.waiting if call.name not in _SPEECH),
            model=word(first(mapping(raw.get("modelInfo")), "id", "modelId")),
            input_tokens=count(first(tokens, "inputTokens", "prompt")),
            output_tokens=count(first(tokens, "outputTokens", "completion")),
        )
        return [answer]

    def _said(self, raw: Json, blocks: list[Json]) -> list[Message]:
        """The results, then what the program added, then what the person typed."""
        results, rest = [], []
        for block, text in _pieces(blocks):
            self._note_folder(text)
            text = _ENVIRONMENT.sub("", text).strip()
            header = _RESULT.match(text)
            text = text[header.end() :] if header else text
            own = (
                c
                for c in self.waiting
                if c.id == block.get("tool_use_id") or (header and c.name == header[1])
            )
            call = next(own, None) if header or kind_of(block) == "tool_result" else None
            if call:
                self.waiting.remove(call)
            if call and call.name not in _SPEECH:
                feedback = _TYPED.search(text) if "<feedback>" in text else None
                if feedback and feedback.start():
                    text, typed = text[: feedback.start()].strip(), feedback[0]
                    rest.append(typed)
                elif feedback and not text.startswith("<"):
                    rest.append(text)
                failed = bool(block.get("is_error")) or text.startswith(_FAILED) or None
                results.append(
                    Message(role="tool", text=text, name=call.name, tool_call_id=call.id, is_error=failed)
                )
            else:
                rest.append(f"<answer>{text}</answer>" if call and call.name == "ask_question" else text)
        return results + _separated(rest, raw, bare=bool(self.head))


class ClineDisplay(LogFormat):
    """`ui_messages.json` tells the same task again, so reading it would make two sessions of one."""

    @staticmethod
    def matches(record: Json) -> bool:
        return kind_of(record) in ("say", "ask") and kind_of(record) in record and "ts" in record

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        return ""

    def add(self, record: Json) -> None:
        """No record of it is kept."""

    def finish(self) -> Conversation:
        raise Unrecognised("it is what Cline displayed; the task is in api_conversation_history.json")


def _pieces(blocks: list[Json]) -> list[tuple[Json, str]]:
    """Each block with its text. A result's header may stand in a block of its own, before the result."""
    pieces: list[tuple[Json, str]] = []
    for block in blocks:
        text = text_of(block.get("content" if kind_of(block) == "tool_result" else "text"))
        if pieces and kind_of(block) == "text" and _RESULT.fullmatch(pieces[-1][1]):
            block, text = pieces[-1][0], f"{pieces.pop()[1]}\n{text}"
        pieces.append((block, text))
    return pieces


def _separated(texts: list[str], raw: Json, bare: bool) -> list[Message]:
    """Where prompts may be `bare`, the program marks its own messages; elsewhere it tags the person's."""
    marks = mapping(raw.get("metadata"))
    typed, context = [], []
    for text in texts:
        found = _TYPED.search(text)
        words = found[2].strip() if found else text if bare else ""
        if not words or words.startswith(_OWN) or marks.get("kind") or marks.get("displayRole") == "system":
            context.append(text)
        else:
            typed.append(words)
            context.append(text[found.end() :].strip() if found else "")  # the files that it mentions
    return [
        Message(role="system", text="\n\n".join(filter(None, context))),
        Message(role="user", text="\n\n".join(typed)),
    ]
