"""SpecStory's histories, in the old layout and the new."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from sdxs.errors import InputError
from sdxs.importers.formats.projects import project_of
from sdxs.importers.formats.transcript.markup import bounded, sections, time_in, title_in, trimmed
from sdxs.importers.formats.transcript.specstory_tools import Use, parts
from sdxs.protocol.messages import Conversation, Message, ToolCall
from sdxs.protocol.speakers import attributed

_ROLE = re.compile(r"^_\*\*(?P<who>User|Assistant|Agent|)(?P<about>(?: [-(][^\n*]{0,200}+)?)\*\*_ *+$", re.M)
_PREAMBLE = re.compile(r"(?:\s*+(?:#|<!--|Source: ).*+){0,8}+\s*+")
_SESSION = re.compile(r"<!-- [\w ]{0,40}Session ([\w-]{8,100})")
_TITLE = re.compile(r"^#{1,2} (?!SpecStory *$)(.*+)", re.M)
_DATED = re.compile(r"(?:^| \()\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[\d:,. TZAPM+-]{0,30}\)?$")
_MODEL = re.compile(r"\((?:model )?(?!default\b|mode )([^\W\d][^\s,)]*)")
_FOLDER = re.compile(r'(?:"(?:path|cwd|workdir)": "|Directory: \*\*)((?:/|[A-Za-z]:)[^"*\n]{1,500})')
_FILE = re.compile(r"(?:Read|Edit) file: ([^<\n]{1,500})")


def matches(text: str) -> bool:
    preamble = _PREAMBLE.match(text)
    return bool(preamble and _ROLE.match(text, preamble.end()))


def read(text: str) -> Iterator[Conversation]:
    found = sections(text, _ROLE.finditer(text))
    preamble = text[: min(found[0][0].start(), 2000)] if found else ""
    session, heading = _SESSION.search(preamble), _TITLE.search(preamble)
    if not (messages := tuple(_messages(bounded(_steps(found)), time_in(preamble)))):
        raise InputError("the SpecStory history holds no message")
    yield Conversation(
        id=f"specstory-{session[1]}" if session else None,
        messages=messages,
        title=_DATED.sub("", title_in(heading[1])) if heading else "",
        project=project_of(_folder(text)),
        source="specstory",
    )


def _steps(found: list[tuple[re.Match[str], str]]) -> Iterator[tuple[re.Match[str], str | Use]]:
    """An empty part is a call that was left out, unless the turn ends there."""
    lost = False
    for role, body in found:
        if "sidechain" in role["about"]:  # a sub-agent's, whose "user" is the agent
            continue
        if role["who"] == "User":
            lost = False
            yield role, trimmed(body)
            continue
        for part in parts(body):
            if part and lost:
                yield role, Use()
            if not (lost := not part):
                yield role, part


def _messages(steps: list[tuple[re.Match[str], str | Use]], time: datetime | None) -> Iterator[Message]:
    """An answer is what was said up to some calls, with those calls. Their results follow it."""
    said: list[str] = []
    uses: list[tuple[str, Use]] = []
    model, began = None, time
    for number, (role, part) in enumerate(steps):
        by_user = role["who"] == "User"
        if by_user or (uses and (isinstance(part, str) or uses[-1][1].result)):
            yield from _answer(said, uses, began, model)
            said, uses = [], []
        time = time_in(role["about"]) or time
        began = began if said or uses else time
        model = named[1] if (named := _MODEL.search(role["about"])) and not by_user else model
        if isinstance(part, Use):
            uses.append((f"call_{number}", part))
        elif not by_user:
            said.append(part)
        elif part:
            yield attributed(Message(role="user", text=part, time=time))
    yield from _answer(said, uses, began, model)


def _answer(
    said: list[str], uses: list[tuple[str, Use]], time: datetime | None, model: str | None
) -> Iterator[Message]:
    if said or uses:
        calls = tuple(ToolCall(id=id, name=use.name, arguments=use.arguments) for id, use in uses)
        yield Message(role="assistant", text="\n\n".join(said), tool_calls=calls, time=time, model=model)
    for id, use in uses:
        if use.result:
            yield Message(role="tool", text=use.result, name=use.name, tool_call_id=id, time=time)


def _folder(text: str) -> str:
    """Of the folders in which its tools ran most often, the one that holds most of the files it opened."""
    folders = Counter(found[1].replace("\\\\", "\\") for found in _FOLDER.finditer(text))
    files = {found[1] for found in _FILE.finditer(text)}
    held = {
        folder: sum(file.startswith((f"{folder}/", f"{folder}\\")) for file in files)
        for folder, _ in folders.most_common(5)
    }
    return max((folder for folder in held if held[folder]), key=held.__getitem__, default="")
