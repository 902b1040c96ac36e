"""What the hook says comes back in the agent's log, in the agent's wrapping. These marks tell it again."""

import html
import re
from typing import Literal

from sdxs.protocol.messages import Message

HookStep = Literal["feedback", "nudge"]
MARKS: dict[HookStep, str] = {"feedback": "[SDX-S check]", "nudge": "[SDX-S note]"}
_MARKED = re.compile(r"\s*(?:Stop hook feedback:\s+|(<hook_\w+[^>]{0,1000}>)\s*)?(\[SDX-S \w+\]) ")


def from_hook(message: Message) -> Message | None:
    """The recovery step that this message is, if the hook said it."""
    if message.role not in ("user", "system") or not (found := _MARKED.match(message.text)):
        return None
    text = message.text[found.end() :]
    text = html.unescape(text.rpartition("</hook_")[0] or text) if found[1] else text
    steps = (step for step, mark in MARKS.items() if mark == found[2])
    return next(
        (Message(role="sdxs", step=step, text=text.strip(), time=message.time) for step in steps), None
    )
