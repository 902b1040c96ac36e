"""The one message model that every source is read into."""

from typing import Annotated, Literal

from pydantic import Field

from sdxs.protocol.record import Record, Text, Time
from sdxs.protocol.terms import Trigger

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


class Message(Record):
    """`user` is what a person typed, `system` any injected context, `sdxs` what we told the model."""

    role: Role
    text: Text = ""
    name: Text | None = None  # the tool that gave a result, or the agent that spoke
    time: Time | None = None
    documents: tuple[Document, ...] = ()
    # assistant
    tool_calls: tuple[ToolCall, ...] = ()
    model: Text | None = None
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    interrupted: Text | None = None  # why the answer is incomplete
    oracles: tuple[OracleResult, ...] = ()
    inherited: bool = False  # auto mode first saw it in a request's history, so it spends no cycle
    # tool
    tool_call_id: Text | None = None
    is_error: bool | None = None  # None where the source has no such flag
    # sdxs
    step: Literal["nudge", "feedback", "reset"] | None = None
    context: tuple["Message", ...] = ()  # a reset's whole fresh context, which replaces all before it


class Conversation(Record):
    """A session as a source gives it."""

    id: Text | None = None  # the source's own
    messages: tuple[Message, ...] = ()
    title: Text = ""
    source: Text = ""  # the format or way in: "openai", "claude_code", "playground", "proxy"…
    label: Text = ""  # shown wherever the session is: "Scripted", "Recorded from …"
