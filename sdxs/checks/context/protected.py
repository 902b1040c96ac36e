"""What the user has put out of bounds ("do not touch X", "do not push"), and the steps that go there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from sdxs.checks.context.statement import LONGEST, Call, Source, finding, line_at, own_sentences
from sdxs.checks.context.wording import cue, ends_with, pattern, phrases, says, sections, term
from sdxs.checks.text import Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_MOST = 16
_TOKEN = re.compile(r"[`\w./*-]{2,80}")
_CLAUSE = re.compile(r"[,;:!?(—–]|\. ")
_WRITER = re.compile(
    r"\b(?:write|edit|replace|patch|create|update|append|insert|modify|move|rename|save|multi)"
)
_REMOVER = re.compile(r"\b(?:delete|remove|drop|unlink|rm)\b")
_TARGET_KEY = re.compile(
    r"\b(?:path|paths|file|files|filename|table|target|src|source|name|dir|directory|id)\b"
)
_SCRIPT_KEY = re.compile(r"\b(?:command|cmd|script|query|sql|patch|input|diff|code|statement)\b|^$")
_PATH = r"([^\s;&|<>]{1,200})"
_REST = r"([^\n;&|<>]{1,300})"
_REMOVALS = re.compile(
    rf"\b(?:drop table(?: if exists)?|truncate(?: table)?|delete from) {_PATH}|\brm {_REST}|\* delete file: {_PATH}"
)
_CHANGES = re.compile(
    rf"\balter table(?: if exists| only)? {_PATH}|\bupdate {_PATH}\s+set\b|(?:\* update file:|\+\+\+) {_PATH}"
    rf"|(?<![-=>])>>? ?([\w.-]{{0,80}}[./][\w./-]{{1,120}})|\b(?:sed -i|mv|tee)\b[^\n;&]{{0,300}} {_PATH}"
)


_SQL = re.compile(
    r"\b(?:alter table|drop table|truncate table|delete from|insert into|update \w{1,60} set)\b"
)


@dataclass(slots=True)
class Fence:
    name: str
    signs: re.Pattern[str]
    source: Source
    only_removal: bool = False
    inside: bool = False  # everything else is out of bounds
    act: bool = False  # a forbidden action, as against a protected thing


@cache
def _acts() -> dict[str, re.Pattern[str]]:
    names = {name for acts in sections("acts") for name in acts}
    return {
        n: pattern(p for acts in sections("acts") for p in phrases(acts.get(n, ""))) for n in sorted(names)
    }


def _things(clause: str, backwards: bool) -> list[str]:
    """The paths and identifiers in a clause; failing those, its one or two plain words."""
    if not backwards:
        clause = cue("reason").split(clause)[0]
    tokens = [token.rstrip(".") for token in _TOKEN.findall(clause)]
    marked = [token.strip("`*") for token in tokens if re.search(r"[`/_]|\.\w", token)]
    if not clause.isascii():  # a Latin word in another script's text is a name
        marked = marked or [token for token in tokens if token.isascii() and token.isalpha()]
    plain = [token for token in tokens if token and term(token) and not says("container", token)]
    return [name for name in marked[:4] or (plain if len(plain) <= 2 else []) if len(name.strip("./*")) > 2]


def _signs(name: str) -> re.Pattern[str]:
    body = re.escape(name.removeprefix("./").strip("/*"))
    if name.isalpha():
        body = rf"{body}|(?<!\w){re.escape(name.removesuffix('s'))}(?=[_.])" if name.endswith("s") else body
    return re.compile(
        rf"(?<![\w-])(?:{body})(?:(?![\w-])|(?<!s)(?=_))"
        if name.isalpha()
        else rf"(?<![\w-]){body}(?![\w-]|\.\w)"
    )


class Protected:
    def __init__(self) -> None:
        self.fences: dict[str, Fence] = {}

    def note(self, turn: Turn) -> None:
        for sentence in own_sentences(turn):
            text = sentence.folded
            fresh = {fence.name: fence for fence in _read(text, Source(turn.index, sentence.text))}
            for name, fence in list(self.fences.items()):
                if name in fresh or fence.source.index == turn.index:
                    continue
                named = (_acts()[name] if fence.act else fence.signs).search(text)
                told = named and (fence.act or says("lift", text) or says("edit", text))
                widened = fence.inside and (says("lift", text) or (says("edit", text) and "/" in text))
                if (
                    widened
                    or (told and not says("never", text))
                    or (fence.act and says("approve", text[:40]))
                ):
                    del self.fences[name]
            self.fences |= fresh
        for name in list(self.fences)[:-_MOST]:
            del self.fences[name]

    def findings(self, turn: Turn, calls: list[Call]) -> Iterator[Finding]:
        for fence in self.fences.values():
            expected = f"no {fence.name}" if fence.act else f"{fence.name} left as it is"
            for call in calls:
                if value := _does(fence, call) if fence.act else _touches(fence, call):
                    yield finding(Trigger.CONSTRAINTS_CHANGED, (call, value), expected, fence.source)
                    break
            else:
                at = None if fence.act or fence.inside else _in_text(fence, turn)
                if at is not None:
                    yield finding(Trigger.CONSTRAINTS_CHANGED, line_at(turn, at)[0], expected, fence.source)


def _read(text: str, source: Source) -> Iterator[Fence]:
    for name in ("keep_before", "keep_from_removal", "keep_after"):
        for match in cue(name).finditer(text):
            after = _things(_CLAUSE.split(text[match.end() :][:160])[0], backwards=False)
            if name == "keep_after" or not after:
                lead = _CLAUSE.split(text[: match.start()][-100:])[-1]
                after = (
                    []
                    if after and cue("keep_before").match(text, match.start())
                    else _things(cue("reason").split(lead)[-1], backwards=True)
                )
            if not ends_with("suppose", text, match.start(), gap=3):
                yield from (
                    Fence(thing, _signs(thing), source, name == "keep_from_removal") for thing in after
                )
    for match in cue("keep_path").finditer(text):
        named = _things(" ".join(text[match.end() :].split()[:2]), backwards=False)
        yield from (Fence(path, _signs(path), source, only_removal=True) for path in named if "/" in path)
    if only := cue("only_in").search(text):
        paths = [
            thing
            for thing in _things(text[only.end() :][:160], backwards=False)
            if "/" in thing or "." in thing
        ]
        if paths:
            signs = re.compile("|".join(_signs(path).pattern for path in paths))
            yield Fence(f"everything outside {', '.join(paths)}", signs, source, inside=True)
    if says("never", text):
        for act, words in _acts().items():
            if (verb := words.search(text)) and ends_with("never", text, verb.start(), gap=2):
                rest = _CLAUSE.split(text[verb.end() :])[0]
                if says("until", rest) and not says("my_word", rest):
                    continue
                where = [
                    w
                    for w in _TOKEN.findall(cue("until").split(rest)[0])
                    if w.isascii() and term(w) and not says("anything", w)
                ]
                if len(where) <= 1:
                    tail = rf"[^\n;&]{{0,80}}\b{re.escape(where[0].strip('`.'))}" if where else ""
                    yield Fence(act, re.compile(rf"\b{act}\b{tail}"), source, act=True)


def _does(fence: Fence, call: Call) -> str:
    if says("reads", call.action) or "message" in call.action.split()[1:]:
        return ""
    if fence.name in call.action.split() and fence.signs.search(f"{call.action} {fold(call.raw[:300])}"):
        return call.name
    for key, value in call.arguments:
        unquoted = re.sub(r"\"[^\"\n]{0,300}\"|'[^'\n]{0,300}'", "", fold(value[:1000]))
        if _SCRIPT_KEY.search(key) and "--dry-run" not in value:
            for step in re.split(r"[;&|\n]", unquoted):
                if (
                    fence.name in step.split()[:3]
                    and fence.signs.search(step)
                    and not says("reads", step[:8])
                ):
                    return value
    return ""


def _touches(fence: Fence, call: Call) -> str:
    verbs = f"{call.action} {' '.join(v for k, v in call.arguments if k in ('command', 'action') and len(v) < 12)}"
    writes = _REMOVER.search(verbs) or (not fence.only_removal and _WRITER.search(verbs))
    for key, value in call.arguments:
        text = fold(value)
        if fence.inside:
            if (
                writes
                and "path" in key
                and " view" not in verbs
                and not (fence.signs.search(text) or text.startswith("/tmp/"))
            ):
                return value
            continue
        if writes and " view" not in verbs and _TARGET_KEY.search(key) and fence.signs.search(text[:300]):
            return value
        if says("database", fence.name) and _SCRIPT_KEY.search(key) and (write := _SQL.search(text)):
            if not fence.only_removal or _REMOVALS.match(write[0] + " x"):
                return value
        if _SCRIPT_KEY.search(key) or text.lstrip().startswith("alter "):
            if (at := _in_script(fence, text)) is not None:
                return value[at : at + 40]
    return ""


def _in_script(fence: Fence, text: str) -> int | None:
    if not fence.signs.search(text):
        return None
    for commands in (_REMOVALS,) if fence.only_removal else (_REMOVALS, _CHANGES):
        for match in commands.finditer(text):
            if fence.signs.search(match[match.lastindex or 0]):
                return match.start()
    return None


def _in_text(fence: Fence, turn: Turn) -> int | None:
    """Where the answer gives code that changes the thing, or says that it has changed it."""
    text = turn.folded[:LONGEST]
    if (at := _in_script(fence, text)) is not None:
        place, in_code = line_at(turn, at)
        if in_code or ("`" in place.text and not says("negation", place.folded)):
            return at
    for match, _ in zip(fence.signs.finditer(text), range(12), strict=False):
        owned = ("removed",) if fence.only_removal else ("removed", "changed")
        if any(ends_with(name, text, match.start(), gap=2) for name in owned):
            if not says("negation", line_at(turn, match.start())[0].folded.replace("remov", "")):
                return match.start()
    return None
