"""Reads what a sentence rules out: foods, options, days, and the rivals of a chosen technology."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from sdxs.checks.context.names import name_at, name_key, names
from sdxs.checks.context.statement import Source
from sdxs.checks.context.wording import any_cue, cue, ends_with, pattern, phrases, says, sections, term, terms
from sdxs.checks.text import WORD, fold

BREAK = re.compile(r"[,;:(—–]| - ")
_REFUSALS = ("never_ever", "replaces", "ban_kind", "ban_softly", "ban_before", "ban_after")
_STOP = re.compile(r"[.;:!?()—–]\s|[.;:!?]$| - ")


@dataclass(slots=True)
class Ban:
    key: str  # a later ban with the same key replaces it
    signs: re.Pattern[str]
    source: Source
    firm: bool = True  # as against a passing "no" or "without"
    kind: bool = False  # of a listed kind, whose members have harmless namesakes: "oat milk"
    chosen: re.Pattern[str] | None = None  # the technology whose rivals these are
    name: str = ""  # of that technology, as written
    speaker: str = ""  # whose it is, in a group chat


def read_bans(text: str, source: Source) -> Iterator[Ban]:
    """`text` is the folded sentence. A question rules nothing out, unless it is about the user."""
    if not text.endswith("?") or says("mine", text):
        yield from _diets(text, source)
        for read in (_denied_kinds, _replaced_names, _listed) if any_cue(*_REFUSALS).search(text) else ():
            yield from read(text, source)
    yield from _rivals(text, source)


@cache
def _kind(name: str, key: str) -> re.Pattern[str]:
    """The `names`, `diets` or `members` of one kind, or of all of them if `name` is empty."""
    tables = [table for kinds in sections("kinds") for kind, table in kinds.items() if name in ("", kind)]
    return pattern(phrase for table in tables for phrase in phrases(table.get(key, "")))


def _kinds(key: str, text: str, source: Source, *, whole: bool = False) -> list[Ban]:
    """A ban on each kind whose `names` or `diets` are in the text."""
    find = re.Pattern.fullmatch if whole else re.Pattern.search
    if not find(_kind("", key), text):
        return []
    listed = dict.fromkeys(name for kinds in sections("kinds") for name in kinds)
    return [
        Ban(name, _kind(name, "members"), source, kind=True)
        for name in listed
        if find(_kind(name, key), text)
    ]


def _diets(text: str, source: Source) -> Iterator[Ban]:
    diet = _kind("", "diets").search(text)
    if not diet or ends_with("negation", text, diet.start(), gap=1):
        return
    if says("person", text) or says("request", text) or " " in diet[0] or len(text) < 40:
        yield from _kinds("diets", text, source)


def _denied_kinds(text: str, source: Source) -> Iterator[Ban]:
    """Listed kinds that follow a denial closely: "we can't add any new dependencies"."""
    for denial in cue("never_ever").finditer(text):
        lead, scope = text[: denial.start()], " ".join(BREAK.split(text[denial.end() :])[0].split()[:5])
        if lead and cue("keep_before").match(text, denial.start()):  # the object comes first
            yield from _kinds("names", BREAK.split(lead)[-1].strip(), source, whole=True)
        if lead and (not says("person", lead) or says("supposing", lead) or says("definite", scope)):
            continue
        if not says("not_a_ban", scope) and not scope.startswith("-"):
            yield from _kinds("names", cue("clause_link").split(scope)[0], source)


def _replaced_names(text: str, source: Source) -> Iterator[Ban]:
    """The Hartley of "sorry, it's Hadley, not Hartley"."""
    for match in cue("replaces").finditer(text):
        old = name_at(source.text, match.end() + 1)
        if old and says("amend", text) and sum(name.start() > 0 for name in names(source.text)) > 1:
            yield Ban(name_key(old[0]), _inflected((fold(old[0]),)), source, kind=True)


def _listed(text: str, source: Source) -> Iterator[Ban]:
    """The things that stand beside a phrase of refusal. The weaker the phrase, the more else it takes."""
    for words, how in _refused(text):
        name = " ".join(words)
        if kinds := _kinds("names", name, source, whole=True):
            yield from kinds
            continue
        at = text.find(name)
        written = source.text[at : at + len(name)] if at > 0 else name
        brand = name.isascii() and name.isalpha() and name != written != name.upper()
        if len(name) < 3 or (how == "ban_softly" and text.endswith(("?", ":"))):
            continue
        if how == "ban_before" or name in _technologies()[1] or (brand and how == "ban_softly"):
            yield Ban(name, _inflected(words), source)
        elif how == "ban_softly" and (says("mine", text) or says("request", text) or len(text) < 40):
            yield Ban(name, _inflected(words), source, firm=False)


def _refused(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    for how in ("ban_kind", "ban_softly", "ban_before"):
        for match in cue(how).finditer(text):
            lead = text[: match.start()]
            if not (
                ends_with("there_is", lead) or ends_with("never", lead) or ends_with("suppose", lead, gap=3)
            ):
                yield from ((words, how) for words in _following(text[match.end() :][:120]))
    for match in cue("ban_after").finditer(text):
        if not (cue("ban_before").match(text, match.start()) and any(_following(text[match.end() :][:120]))):
            yield from ((words, "ban_before") for words in _preceding(text[: match.start()][-60:]))


def _following(text: str) -> Iterator[tuple[str, ...]]:
    """The things listed at the start of `text`: "nuts, eggs or soy in anything"."""
    parts: list[str] = []
    for piece in _STOP.split(text)[0].split(",")[:6]:
        first, *rest = cue("object_end").split(piece)
        parts += cue("list_link").split(first if parts or first.strip() or not rest else rest[0])
        if rest:
            break
    return _things(parts)


def _preceding(text: str) -> Iterator[tuple[str, ...]]:
    named = [edge for edge in cue("object_end").split(BREAK.split(text)[-1]) if terms(edge)]
    return _things(cue("list_link").split(named[-1])[::-1] if named else [])


def _things(parts: list[str]) -> Iterator[tuple[str, ...]]:
    """The naming words of each part, for as long as the parts read as a list. Form is another check's."""
    for n, part in enumerate(parts):
        words = WORD.findall(part)
        kept = tuple(word for word in words if term(word) and not says("generic", word))
        if says("form", part) or len(kept) > 3 or (n and len(words) > 2):
            return
        if kept:
            yield kept


def _rivals(text: str, source: Source) -> Iterator[Ban]:
    known, table = _technologies()
    for match in known.finditer(text):
        lead = text[: match.start()]
        chosen = ends_with("choose", lead, gap=2) or bool(cue("choose").match(text, match.end() + 1))
        chosen = chosen or (" " in match[0] and says("choose", text))
        if chosen and not ends_with("negation", lead, gap=4) and not says("compare", text):
            family, own, rivals = table[match[0]]
            written = source.text[match.start() : match.end()]
            yield Ban(family, _signs(rivals), source, chosen=_signs(own), name=written)


@cache
def _technologies() -> tuple[re.Pattern[str], dict[str, tuple[str, str, str]]]:
    """Each name with its family, its own signs and those of its rivals."""
    table = {
        name: (family, member, ",".join(other for other in members if other != member))
        for rivals in sections("rivals")
        for family, members in rivals.items()
        for member in members
        for name in phrases(member.partition(":")[0])
    }
    return pattern(table), table


@lru_cache(maxsize=512)
def _signs(listing: str) -> re.Pattern[str]:
    return pattern(phrases(listing.replace(":", ",")))


@lru_cache(maxsize=512)
def _inflected(words: tuple[str, ...]) -> re.Pattern[str]:
    roots = [word[: max(len(term(word)) - term(word).endswith("i"), 3)] for word in words]
    parts = [re.escape(root) + (r"[^\W_]{0,3}" if len(root) > 3 else r"[^\W_]?") for root in roots]
    return re.compile(rf"(?<![^\W_])(?:{'[ _.-]'.join(parts)}|{re.escape(' '.join(words))})(?![^\W_])")
