"""An agent's event as SDX-S sees it, and the answer in that agent's shape."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
Kind = Literal["stop", "prompt", "other"]

KINDS: dict[str, Kind] = {
    **dict.fromkeys(("Stop", "AfterAgent", "stop"), "stop"),
    **dict.fromkeys(("UserPromptSubmit", "BeforeAgent"), "prompt"),
}


class AgentEvent(NamedTuple):
    name: str  # the agent's own
    log: Path | None
    text: str  # the final answer, or the prompt; the log may not hold it yet
    continued: bool  # a hook has sent the agent back in this turn already

    @property
    def kind(self) -> Kind:
        return KINDS.get(self.name, "other")


class Advice(NamedTuple):
    to_model: str = ""
    to_person: str = ""


def read_event(payload: Json) -> AgentEvent:
    name = payload["hook_event_name"]
    if "conversation_id" in payload and name[:1].islower():
        from sdxs.hook import cursor

        done = payload.get("status", "completed") == "completed"
        return AgentEvent(name, cursor.record(payload), "", bool(payload.get("loop_count")) or not done)
    keys = ("prompt",) if KINDS.get(name) == "prompt" else ("last_assistant_message", "prompt_response")
    text = next((payload[key] for key in keys if isinstance(payload.get(key), str)), "")
    log = Path(path).expanduser() if (path := payload.get("transcript_path")) else None
    return AgentEvent(name, log, text, bool(payload.get("stop_hook_active")))


def answer(event: AgentEvent, advice: Advice) -> Json:
    """A prompt is never blocked."""
    if event.name == "beforeSubmitPrompt":
        return {"continue": True}
    if not advice.to_model:
        return {}
    if event.name == "stop":
        return {"followup_message": advice.to_model}
    shown = {"systemMessage": advice.to_person} if advice.to_person else {}
    if event.kind == "stop":
        return shown | {"decision": "block", "reason": advice.to_model}
    return shown | {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": advice.to_model}}
