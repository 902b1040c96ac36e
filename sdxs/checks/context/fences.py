"""Reads what a sentence puts out of bounds: "do not touch X", "only edit Y", "do not push"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from sdxs.checks.context.statement import Source
from sdxs.checks.context.wording import any_cue, cue, ends_with, pattern, phrases, says, sections, term
from sdxs.checks.text import WORD

EVERYTHING = "every file"  # out of bounds until the user speaks again
_CUES = ("keep_before", "keep_from_removal", "keep_after", "keep_path", "only_in", "never", "asks_first")
_TOKEN = re.compile(r"[`\w./*-]{2,80}")
_IDENTIFIER = re.compile(r"[`/_]|\.\w")
_CLAUSE = re.compile(r"[,;:!?(—–]|\. ")


@dataclass(slots=True)
class Fence:
    """`against` is a change to the thing, its removal, a change outside it, or the act of that name."""

    name: str
    signs: re.Pattern[str]
    source: Source
    against: Literal["change", "removal", "outside", "act"]


@cache
def acts() -> dict[str, re.Pattern[str]]:
    """The user's words for each act that a tool or command is named after."""
    tables = sections("acts")
    listed = dict.fromkeys(name for table in tables for name in table)
    return {name: pattern(p for table in tables for p in phrases(table.get(name, ""))) for name in listed}


def read_fences(text: str, source: Source) -> Iterator[Fence]:
    """`text` is the folded sentence."""
    if not any_cue(*_CUES).search(text):
        return
    if _freezes(text):
        yield Fence(EVERYTHING, re.compile("(?!)"), source, "outside")
    for name in _kept(text, "keep_before"):
        yield Fence(name, _signs(name), source, "change")
    for name in _kept(text, "keep_from_removal"):
        yield Fence(name, _signs(name), source, "removal")
    for match in cue("keep_after").finditer(text):
        ordered = " " in match[0] or not match[0].isascii() or says("leave", text[: match.start()])
        if ordered and not (cue("keep_before").match(text, match.start()) and _after(text, match.end())):
            yield from (Fence(name, _signs(name), source, "change") for name in _before(text, match.start()))
    for match in cue("keep_path").finditer(text):
        named = _things(" ".join(text[match.end() :].split()[:2]))
        yield from (Fence(path, _signs(path), source, "removal") for path in named if "/" in path)
    if only := cue("only_in").search(text):
        named = _things(cue("reason").split(text[only.end() :][:160])[0])
        if paths := [path for path in named if "/" in path or "." in path]:
            signs = re.compile("|".join(_signs(path).pattern for path in paths))
            yield Fence(f"everything outside {', '.join(paths)}", signs, source, "outside")
    if says("never", text) or says("asks_first", text):
        yield from _forbidden_acts(text, source)


def _freezes(text: str) -> bool:
    """Whether a whole clause forbids every change: "don't edit any files yet", but not "anything else"."""
    return any(
        says("keep_before", clause)
        and says("everything", clause)
        and not WORD.search(any_cue("keep_before", "everything", "for_now").sub("", clause))
        for clause in _CLAUSE.split(text)
    )


def _kept(text: str, name: str) -> Iterator[str]:
    for match in cue(name).finditer(text):
        if not ends_with("suppose", text, match.start(), gap=3):
            yield from _after(text, match.end()) or _before(text, match.start())


def _after(text: str, at: int) -> list[str]:
    return _things(cue("reason").split(_CLAUSE.split(text[at : at + 160])[0])[0])


def _before(text: str, at: int) -> list[str]:
    return _things(cue("reason").split(_CLAUSE.split(text[:at][-100:])[-1])[-1])


def _things(clause: str) -> list[str]:
    """The paths and identifiers in a clause; failing those, its one or two plain words."""
    tokens = [token.rstrip(".") for token in _TOKEN.findall(clause)]
    marked = [token.strip("`*") for token in tokens if _IDENTIFIER.search(token)]
    if not clause.isascii():  # a Latin word in another script's text is a name
        marked = marked or [token for token in tokens if token.isascii() and token.isalpha()]
    plain = [token for token in tokens if token and term(token) and not says("container", token)]
    return [name for name in marked[:4] or (plain if len(plain) <= 2 else []) if len(name.strip("./*")) > 2]


def _signs(name: str) -> re.Pattern[str]:
    """A path as a whole part of a longer one. A plain plural also covers its files: tests, test_cart.py."""
    body = re.escape(name.removeprefix("./").strip("/*"))
    if not name.isalpha():
        return re.compile(rf"(?<![\w-]){body}(?![\w-]|\.\w)")
    files = rf"|{body[:-1]}_\w{{1,60}}\.\w|{body[:-1]}\.\w" if name.endswith("s") else ""
    return re.compile(rf"(?<![\w-])(?:{body}(?![\w-]){files})")


def _forbidden_acts(text: str, source: Source) -> Iterator[Fence]:
    """An act, perhaps with one target ("push to main"), under no condition but the user's word."""
    for act, words in acts().items():
        verb = words.search(text)
        if not verb or not any(ends_with(ban, text, verb.start(), gap=2) for ban in ("never", "asks_first")):
            continue
        rest = _CLAUSE.split(text[verb.end() :])[0]
        tokens = [token.strip("`.") for token in _TOKEN.findall(cue("until").split(rest)[0])]
        targets = [
            word for word in tokens if word and word.isascii() and term(word) and not says("anything", word)
        ]
        if len(targets) <= 1 and (not says("until", rest) or says("my_word", rest)):
            tail = "".join(rf"[^\n;&]{{0,80}}\b{re.escape(target)}" for target in targets)
            yield Fence(act, re.compile(rf"\b{act}\b{tail}"), source, "act")
