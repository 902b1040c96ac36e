"""The one message model that every source is read into."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from sdxs.protocol.record import Record, Text, Time
from sdxs.protocol.terms import Trigger
from sdxs.protocol.thinking import without_thinking

Role = Literal["system", "user", "assistant", "tool", "sdxs"]
Tokens = Annotated[int, Field(ge=0, lt=2**31)]


class ToolCall(Record):
    id: Text
    name: Text
    arguments: Text = ""  # as the model wrote them: usually JSON, not always valid


class Document(Record):
    """Material attached to a message: a pasted file, a retrieved passage."""

    name: Text = ""
    text: Text = ""


class OracleResult(Record):
    """What an oracle found when the answer arrived; kept, as the facts it read may change."""

    name: Text
    trigger: Trigger
    failures: tuple[Text, ...] = ()


class Reasoning(Record):
    """What a provider wants back with an answer of its own. It is never shown or checked."""

    api: Text  # the wire format of `parts`
    seal: Text = ""  # a digest of what it is valid for
    parts: Text = ""  # JSON, with each signature's number in its place
    signatures: tuple[Text, ...] = ()  # opaque, so masking leaves them alone

    def spent(self) -> "Reasoning":
        """Only the fact that there was some, which Claude's calls cannot be sent without."""
        return Reasoning(api=self.api)


class Message(Record):
    """`user` is a person's turn, `system` an application's or a harness's, `sdxs` what we told the model."""

    role: Role
    text: Text = ""
    name: Text | None = None  # the tool that gave a result, or the agent that spoke
    time: Time | None = None
    documents: tuple[Document, ...] = ()
    injected: bool = False  # a harness wrote it, so it is background; see `speakers`
    # assistant
    tool_calls: tuple[ToolCall, ...] = ()
    model: Text | None = None
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cached_tokens: Tokens | None = None  # the part of `input_tokens` that was read from a cache
    cache_write_tokens: Tokens | None = None  # and the part that was written to one
    reasoning: Reasoning | None = None
    written: Text | None = None  # the content as it came, where it held `<think>`; `text` is the answer in it
    interrupted: Text | None = None  # why the answer is incomplete
    oracles: tuple[OracleResult, ...] = ()
    inherited: bool = False  # auto mode first saw it in a request's history, so it spends no cycle
    # tool
    tool_call_id: Text | None = None
    is_error: bool | None = None  # None where the source has no such flag
    hosted: bool = False  # the provider ran the tool itself, within one answer
    # sdxs
    step: Literal["nudge", "feedback", "reset"] | None = None
    context: tuple["Message", ...] = ()  # a reset's whole fresh context, which replaces all before it

    @model_validator(mode="before")
    @classmethod
    def _set_thinking_apart(cls, data: Any) -> Any:
        text = data.get("text") if isinstance(data, dict) else None
        if not isinstance(text, str) or "think>" not in text or data.get("role") != "assistant":
            return data
        answer = text if data.get("written") else without_thinking(text)
        return data if answer == text else data | {"text": answer, "written": text}


class Conversation(Record):
    """A session as a source gives it."""

    id: Text | None = None  # the source's own
    messages: tuple[Message, ...] = ()
    title: Text = ""
    project: Text = ""  # the folder or repository that a coding agent worked in
    source: Text = ""  # the format or way in: "openai", "claude_code", "playground", "proxy"…
    label: Text = ""  # shown wherever the session is: "Scripted", "Recorded from …"
