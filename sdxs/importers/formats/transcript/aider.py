"""aider's `.aider.chat.history.md`: every session in a repository, one after another.

The model has no tools there. What aider itself did and printed is kept as a harness's text.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Literal

from sdxs.errors import InputError
from sdxs.importers.formats.projects import project_of
from sdxs.importers.formats.transcript.markup import bounded, time_in
from sdxs.protocol.messages import Conversation, Message

Kind = Literal["prompt", "note", "answer"]

_START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *+$", re.M)
_LINE = re.compile(r"^.*+", re.M)
_ENDED = re.compile(r"^(?:>|####) .*  $", re.M)
_CARRIER = re.compile(r"/(?:ask|code|architect)\s++(?=\S)")
_USAGE = re.compile(r"(?:> )?(?:Tokens: [\d.,]++[kM]? sent|\d++ prompt tokens, )")
_IDLE = re.compile(r"\^C |Cost: \$|You can use /undo|\s*+$")
_MODEL = re.compile(r"^(?:Main model|Models?): (\S++)", re.M)
_FOLDER = re.compile(r"^Git (?:working dir: (.++)|repo: ((?:/|[A-Z]:).{1,500})[/\\]\.git with )", re.M)
_THINKING = re.compile(r"<(/?)thinking-content-\w{1,64}>")


def matches(text: str) -> bool:
    return bool(_START.match(text[:1000].lstrip()))


def read(text: str) -> Iterator[Conversation]:
    found = False
    for start, following in pairwise(chain(_START.finditer(text), [None])):
        body = text[start.end() : following.start() if following else None] if start else ""
        if start and "\n#### " in body and (session := _session(start[1], body)):
            found = True
            yield session
    if not found:
        raise InputError("no session in this aider history has a prompt")


def _session(started: str, body: str) -> Conversation | None:
    """Notes wait for the next prompt or answer, since those at the end of a file may still be added to."""
    time, messages, notes = time_in(started), list[Message](), list[str]()
    model, project, banner, carried, stopped, helping = None, "", "", "", False, False
    for kind, text in _entries(body):
        if kind == "prompt":
            carrier, stopped, helping = _CARRIER.match(text), False, text.startswith("/help")
            echo, carried = text == carried, text[carrier.end() :] if carrier else ""
            if echo or text == "<blank>":  # aider logs a carried prompt again as it sends it
                continue
            if not carrier and text.startswith(("/", "!")):
                notes.append(text)
                continue
            message = Message(role="user", text=carried or text, time=time)
        elif kind == "answer" and messages and not helping:
            text, carried = _THINKING.sub(r"<\1think>", text), ""
            cut = stopped or (text.startswith("<think>") and "</think>" not in text)
            why = "The user stopped the answer" if cut else None
            message = Message(role="assistant", text=text, time=time, model=model, interrupted=why)
        else:
            model = named[1] if (named := _MODEL.search(text)) else model
            project = project or ((folder[1] or folder[2]) if (folder := _FOLDER.search(text)) else "")
            stopped = text.startswith("^C")
            if not (_USAGE.match(text) or _IDLE.match(text)):
                notes.append(text)
            continue
        if not messages:
            banner = "\n".join(notes)
        elif notes:
            messages.append(Message(role="system", text="\n".join(notes), time=time, injected=True))
        messages.append(message)
        notes, stopped = [], False
    if not messages:
        return None
    words = " ".join(f"{banner} {messages[0].text}".split())  # two repositories may start in one second
    digest = hashlib.sha256(words.encode(errors="replace")).hexdigest()[:8]
    id = f"aider-{re.sub('[-:]', '', started).replace(' ', '-')}-{digest}"
    return Conversation(id=id, messages=tuple(messages), project=project_of(project), source="aider")


def _entries(body: str) -> list[tuple[Kind, str]]:
    entries: list[tuple[Kind, list[str]]] = []
    for opens, kind, line in bounded(_lines(body)):
        if opens:
            entries.append((kind, []))
        entries[-1][1].append(line)
    return [(kind, "\n".join(lines).strip()) for kind, lines in entries]


def _lines(body: str) -> Iterator[tuple[bool, Kind, str]]:
    """Each line without its mark: whether it opens an entry, and of what kind.

    aider ends what it marks with two spaces, which tells it from an answer's own headings and quotes, and
    marks only the first line of a long note. Where an editor took the spaces away, the order has to tell.
    """
    spaced, metered = bool(_ENDED.search(body)), "\n> Tokens: " in body
    last: Kind = "note"
    gap = unfinished = False
    for line, following in pairwise(chain((found[0] for found in _LINE.finditer(body)), [""])):
        ended, heads_text = line.endswith("  "), bool(following.strip()) and following[0] not in "#>"
        if line.startswith("#### ") or line == "####":
            answering = last == "answer" or (gap and last == "prompt" and not following.startswith(">"))
            unspaced = not answering or not (spaced or metered)
            is_prompt = (ended or (unspaced and not unfinished)) and not (last == "answer" and heads_text)
        else:
            is_prompt = False
        if is_prompt:
            yield gap or last != "prompt", "prompt", line[5:].rstrip()
            last, unfinished = "prompt", False
        elif unfinished or (last == "note" and not gap and line.strip() and line[0] != ">"):
            yield False, "note", line.rstrip()
            unfinished = unfinished and not ended
        elif line.startswith(">") and _is_note(line, following, last, gap):
            yield True, "note", line[2:].rstrip()
            last, unfinished = "note", spaced and not ended and bool(line[1:].strip())
        elif line.strip() or last == "answer":
            yield last != "answer", "answer", line
            last = "answer"
        gap = not line.strip()


def _is_note(line: str, following: str, last: Kind, gap: bool) -> bool:
    if _USAGE.match(line) or last == "note" or (last == "prompt" and not gap):
        return True
    return gap and line.endswith("  ") and (following.endswith("  ") or not following.startswith(">"))
