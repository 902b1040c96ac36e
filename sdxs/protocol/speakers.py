"""Who speaks in a message: a person, an application's system prompt, or a harness that injected text.

Coding agents put project notes, skills, notifications and summaries into the user's turn. That text is
background: it is no request, and it sets no limit, ban or format for replies.
"""

import re

from sdxs.protocol.hook_marks import from_hook
from sdxs.protocol.messages import Message

_TAGS = """
system[-_](?:reminder|instruction|notification) (?:task|subagent)[-_]notification teammate-message
command-(?:name|message|args|contents) local-command-\\w{1,20} bash-(?:input|stdout|stderr) ide_\\w{1,20}
user-prompt-submit-hook hook_prompt user-memory-input user_(?:instructions|shell_command|action|info)
environment_(?:context|details) (?:permissions\\x20|skills_|apps_|plugins_)instructions recommended_plugins
(?:collaboration|multi_agent)_mode model_switch turn_aborted skill available_skills additional_data
(?:agent|cross-session)-message (?:hook|session|goal|codex_internal)_context state_snapshot
"""
_BLOCK = re.compile(
    rf"(?:^[ \t]{{0,20}}|(?<=>))<({'|'.join(_TAGS.split())})(?: [^<>\n]{{0,500}})?>(?s:.*?)(?:</\1>|\Z)",
    re.MULTILINE,
)
_WHOLE = re.compile(
    r"\s*(?:# AGENTS\.md instructions|\[Request interrupted by user|Base directory for this skill:"
    r"|This session is being continued from a previous conversation|Tool loaded\.\s*\Z"
    r"|Another language model started to solve this problem|Stop hook feedback:|<task-notification>"
    r"|Another Claude session sent a message[^\n:]{0,40}:[ \t]*\n|\[Cross-session idle notice\])"
)
_REPORT = re.compile(
    r"<(?:(?:task|subagent)[-_]notification|teammate-message|bash-std|user_shell_command|user_action|hook_)"
    r"|<(?:(?:agent|cross-session)-message|state_snapshot)|Another Claude session sent"
    r"|being continued from a previous conversation|Another language model started|hook feedback:"
)


def own_words(message: Message) -> str:
    """The message's text without what a harness injected."""
    text = message.text
    if message.role not in ("user", "system"):
        return text
    if message.injected or _WHOLE.match(text):
        return ""
    if "<" not in text or not _BLOCK.search(text):
        return text
    rest = _BLOCK.sub("", text).strip()
    return "" if _WHOLE.match(rest) else rest


def is_injected(message: Message) -> bool:
    """Whether all of it is a harness's."""
    return message.injected or (bool(message.text) and not message.documents and not own_words(message))


def is_typed(message: Message) -> bool:
    """Whether a person said something in it."""
    return message.role == "user" and not is_injected(message)


def is_report(message: Message) -> bool:
    """Whether injected text tells of work that the log does not show, as a sub-agent or a summary does."""
    return bool(_REPORT.search(message.text, 0, 2000))


def spoken(message: Message) -> list[Message]:
    """The message by speaker: what was injected, if anything, and then the rest, if anything."""
    if (own := own_words(message)) == message.text:
        return [message]
    background = Message(role="system", text=message.text, injected=True)
    return (
        [background, message.model_copy(update={"text": own})] if own or message.documents else [background]
    )


def attributed(message: Message, *, delegated: bool = False) -> Message:
    """A message of a coding agent's log, where all that no person typed is the harness's.

    In a `delegated` session, the user is another agent.
    """
    if step := from_hook(message):
        return step
    if message.role == "system" or is_injected(message) or (delegated and message.role == "user"):
        return message.model_copy(update={"role": "system", "injected": True})
    return message
