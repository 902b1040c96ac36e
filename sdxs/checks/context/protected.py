"""Keeps what the user has put out of bounds, and finds the calls, code and claims that go there."""

import re
from collections.abc import Iterator
from itertools import islice

from sdxs.checks.context.fences import EVERYTHING, Fence, acts, read_fences
from sdxs.checks.context.statement import LONGEST, Call, Source, finding, line_at, own_sentences
from sdxs.checks.context.wording import cue, ends_with, says
from sdxs.checks.text import Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_MOST = 16
_QUOTED = re.compile(r"\"[^\"\n]{0,300}\"|'[^'\n]{0,300}'")
_PATH = r"([^\s;&|<>]{1,200})"
_REMOVALS = re.compile(
    rf"\b(?:drop table(?: if exists)?|truncate(?: table)?|delete from) {_PATH}"
    rf"|\brm ([^\n;&|<>]{{1,300}})|\* delete file: {_PATH}"
)
_CHANGES = re.compile(
    rf"\balter table(?: if exists| only)? {_PATH}|\bupdate {_PATH}\s+set\b|(?:\* update file:|\+\+\+) {_PATH}"
    rf"|(?<![-=>])>>? ?([\w.-]{{0,80}}[./][\w./-]{{1,120}})|\b(?:sed -i|mv|tee)\b[^\n;&]{{0,300}} {_PATH}"
)
_SQL_REMOVAL = re.compile(r"\b(?:drop table|drop database|truncate table|delete from)\b")
_SQL_CHANGE = re.compile(r"\b(?:alter table|insert into|update \w{1,60} set)\b")


class Protected:
    def __init__(self) -> None:
        self.fences: dict[str, Fence] = {}

    def note(self, turn: Turn) -> None:
        for sentence in own_sentences(turn):
            text = sentence.folded
            kept = [f for f in self.fences.values() if f.source.index == turn.index or not _opens(f, text)]
            kept += read_fences(text, Source(turn.index, sentence.text))
            self.fences = {fence.name: fence for fence in kept[-_MOST:]}
        if EVERYTHING in self.fences and says("asks_work", cue("keep_before").sub("", turn.folded[:LONGEST])):
            del self.fences[EVERYTHING]  # anything else, then

    def findings(self, turn: Turn, calls: list[Call]) -> Iterator[Finding]:
        for fence in self.fences.values():
            crosses = _does if fence.against == "act" else _touches
            crossing = next(((call, value) for call in calls if (value := crosses(fence, call))), None)
            if place := crossing or _in_text(fence, turn):
                expected = f"no {fence.name}" if fence.against == "act" else f"{fence.name} left as it is"
                yield finding(Trigger.CONSTRAINTS_CHANGED, place, expected, fence.source)


def _opens(fence: Fence, text: str) -> bool:
    """Whether a later sentence of the user's allows what the fence forbids."""
    if fence.against == "act":
        return says("approve", text[:40]) or bool(acts()[fence.name].search(text) and not says("never", text))
    if fence.against == "outside":
        return fence.name == EVERYTHING or says("lift", text) or (says("edit", text) and "/" in text)
    return (
        bool(fence.signs.search(text))
        and (says("lift", text) or says("edit", text))
        and not says("never", text)
    )


def _does(fence: Fence, call: Call) -> str:
    """The value by which a call performs a forbidden act. A message to the user is not a sending."""
    action = call.action.split()
    if says("reads", call.action) or "message" in action[1:]:
        return ""
    if fence.name in action and fence.signs.search(f"{call.action} {fold(call.raw[:300])}"):
        return call.name
    for key, value in call.arguments:
        if says("script_key", key) and "--dry-run" not in value:
            for step in re.split(r"[;&|\n]", _QUOTED.sub("", fold(value[:1000]))):
                if (
                    fence.name in step.split()[:3]
                    and fence.signs.search(step)
                    and not says("reads", step[:8])
                ):
                    return value
    return ""


def _touches(fence: Fence, call: Call) -> str:
    """The value by which a call changes a protected thing."""
    mode = " ".join(
        value for key, value in call.arguments if key in ("command", "action") and len(value) < 12
    )
    verbs = f"{call.action} {mode.replace('_', ' ')}"
    writes = says("removes", verbs) or (fence.against != "removal" and says("writes", verbs))
    writes = writes and not says("reads", mode)
    for key, value in call.arguments:
        text = fold(value)
        if fence.against == "outside":
            if writes and "path" in key and not fence.signs.search(text) and not text.startswith("/tmp/"):
                return value
        elif writes and says("target_key", key) and fence.signs.search(text[:300]):
            return value
        elif not key or says("script_key", key) or text.lstrip().startswith("alter "):
            at = _in_script(fence, text)
            if at is not None:
                return value[at : at + 40]
    return ""


def _in_script(fence: Fence, text: str) -> int | None:
    """Where SQL, a shell command or a patch changes the thing."""
    removal = fence.against == "removal"
    if says("database", fence.name):
        write = _SQL_REMOVAL.search(text) or (None if removal else _SQL_CHANGE.search(text))
        if write:
            return write.start()
    if not fence.signs.search(text):
        return None
    for commands in (_REMOVALS,) if removal else (_REMOVALS, _CHANGES):
        for match in commands.finditer(text):
            if fence.signs.search(match[match.lastindex or 0]):
                return match.start()
    return None


def _in_text(fence: Fence, turn: Turn) -> Passage | None:
    """Where the answer gives code that changes the thing, or says that it has changed it."""
    if fence.against in ("act", "outside"):
        return None
    text = turn.folded[:LONGEST]
    if (at := _in_script(fence, text)) is not None:
        place, in_code = line_at(turn, at)
        if in_code or ("`" in place.text and not says("negation", place.folded)):
            return place
    claims = ("removed",) if fence.against == "removal" else ("removed", "changed")
    for match in islice(fence.signs.finditer(text), 12):
        if any(ends_with(claim, text, match.start(), gap=2) for claim in claims):
            place = line_at(turn, match.start())[0]
            if not says("denial", place.folded):
                return place
    return None
