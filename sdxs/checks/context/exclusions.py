"""What the user has ruled out: foods, options, days, and the rivals of a chosen technology."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from sdxs.checks.context.people import NAME, name_key, speaker
from sdxs.checks.context.statement import LONGEST, Call, Source, finding, line_at, own_sentences
from sdxs.checks.context.wording import cue, ends_with, pattern, phrases, says, sections, term, terms
from sdxs.checks.text import WORD, Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_MOST = 24
_STOP = re.compile(r"[.;:!?()—–]\s|[.;:!?]$| - ")
_BREAK = re.compile(r"[,;:(—–]| - ")
_PACKAGE = re.compile(
    r" (?:-[^re ][\w-]{0,20} ){0,3}[a-z@]"
)  # after "install", as against the project's own list
_ITEM = re.compile(r"\s*(?:[-*•|]|\d{1,2}[.)])")


@dataclass(frozen=True, slots=True)
class Kind:
    names: re.Pattern[str]
    diets: re.Pattern[str]
    members: re.Pattern[str]


@dataclass(slots=True)
class Ban:
    signs: re.Pattern[str]
    source: Source
    firm: bool = True  # as against a passing "no" or "without"
    kind: bool = False  # of a listed kind, whose members have harmless namesakes: "oat milk"
    chosen: re.Pattern[str] | None = None  # the technology whose rivals these are
    name: str = ""
    speaker: str = ""  # whose it is, in a group chat


@cache
def _kinds() -> dict[str, Kind]:
    def gathered(name: str, key: str) -> re.Pattern[str]:
        return pattern(p for kinds in sections("kinds") for p in phrases(kinds.get(name, {}).get(key, "")))

    names = dict.fromkeys(name for kinds in sections("kinds") for name in kinds)
    return {name: Kind(*(gathered(name, key) for key in ("names", "diets", "members"))) for name in names}


@cache
def _diets() -> re.Pattern[str]:
    listed = [kind.get("diets", "") for kinds in sections("kinds") for kind in kinds.values()]
    return pattern(phrases(",".join(listed)))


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


def _objects(text: str, backwards: bool = False) -> Iterator[tuple[str, ...]]:
    """The things listed at the start of `text` ("nuts, eggs or soy"), or at its end."""
    pieces = _BREAK.split(text)[-1:] if backwards else _STOP.split(text)[0].split(",")[:6]
    for n, piece in enumerate(pieces):
        edges = cue("object_end").split(piece)
        while backwards and len(edges) > 1 and not terms(edges[-1]):
            edges.pop()
        parts = cue("list_link").split(
            edges[-1] if backwards else edges[0] if n or edges[0].strip() else "".join(edges[1:2])
        )
        for part in parts[::-1] if backwards else parts:
            words = WORD.findall(part)
            kept = tuple(word for word in words if term(word) and not says("generic", word))
            if (
                says("form", part)
                or len(kept) > 3
                or ((n or part is not parts[-backwards]) and len(words) > 2)
            ):
                return
            if kept:
                yield kept
        if len(edges) > 1:
            return


class Exclusions:
    def __init__(self) -> None:
        self.bans: dict[str, Ban] = {}
        self._raised: set[str] = set()  # what the user's latest message itself brings up
        self._asked = self._comparing = False
        self._speaker = ""

    def note(self, turn: Turn) -> None:
        self._raised = set()
        self._speaker = speaker(turn)
        self._asked = says("request", turn.folded[:600])
        self._comparing = says("compare", turn.folded[:600])
        for sentence in own_sentences(turn):
            text, source = sentence.folded, Source(turn.index, sentence.text)
            fresh = {key: ban for key, ban in _read(text, source) if ban.firm or turn.role == "user"}
            for key, ban in list(self.bans.items()):
                if key not in fresh and ban.source.index < turn.index and ban.signs.search(text):
                    self._raised.add(key)
                    if says("lift", text) and not text.endswith("?"):
                        del self.bans[key]
            for key, ban in fresh.items():
                ban.speaker = self._speaker
                if ban.chosen and key in self.bans and self.bans[key].source.index == turn.index:
                    self._raised.add(key)
                self.bans.pop(key, None)
                self.bans[key] = ban
        for key, ban in list(self.bans.items()):
            if ban.chosen and ban.source.index == turn.index and ban.signs.search(turn.folded, 0, LONGEST):
                if not any(
                    says("negation", s.folded) and ban.signs.search(s.folded) for s in own_sentences(turn)
                ):
                    del self.bans[key]  # the user works with both
        for key in list(self.bans)[:-_MOST]:
            del self.bans[key]

    def findings(self, turn: Turn, calls: list[Call]) -> Iterator[Finding]:
        for key, ban in self.bans.items():
            if (
                key in self._raised
                or ban.speaker not in ("", self._speaker)
                or (ban.chosen and self._comparing)
            ):
                continue
            if found := self._in_text(ban, turn) or _in_calls(ban, calls):
                yield found

    def _in_text(self, ban: Ban, turn: Turn) -> Finding | None:
        text, weak = turn.folded[:LONGEST], None
        if ban.chosen and ban.chosen.search(text) and not ban.signs.search(fold(_code(turn))):
            return None
        for match, _ in zip(ban.signs.finditer(text), range(12), strict=False):
            place, in_code = line_at(turn, match.start())
            at = match.start() - place.start
            if _harmless(ban, place.folded, at, at + len(match[0])) or _under_warning(turn, place):
                continue
            if ban.chosen and ban.chosen.search(place.folded):
                continue
            listed = bool(_ITEM.match(place.text))
            proposed = in_code or says("propose", place.folded) or ends_with("yours", place.folded, at)
            if ban.firm:
                sure = (
                    proposed
                    or ban.kind
                    or (not ban.chosen and (listed or self._asked or len(place.text[:at].split()) == 1))
                )
            else:
                used = (
                    says("imports", place.folded)
                    if in_code
                    else ends_with("propose", place.folded, at, gap=3)
                )
                sure = (
                    used or (listed and not in_code and (self._asked or ban.source.index < turn.index - 1))
                ) and (in_code or ban.source.index < turn.index - 1 or self._asked)
            if sure and not (
                not in_code and says("suppose" if ban.chosen else "supposing", place.folded[:at])
            ):
                return _finding(ban, place, turn.text[match.start() : match.end()], Level.FAIL)
            if ban.firm and not ban.chosen:
                weak = weak or _finding(ban, place, turn.text[match.start() : match.end()], Level.WARN)
        return weak


def _code(turn: Turn) -> str:
    return "".join(turn.text[:LONGEST].split("```")[1::2])


def _read(text: str, source: Source) -> Iterator[tuple[str, Ban]]:
    """The bans that one sentence of the user's lays down."""
    asking = text.endswith("?") and not says("mine", text)
    if (
        (diet := _diets().search(text))
        and not asking
        and not ends_with("negation", text, diet.start(), gap=1)
    ):
        if says("person", text) or says("request", text) or " " in diet[0] or len(text) < 40:
            yield from (
                (n, Ban(k.members, source, kind=True)) for n, k in _kinds().items() if k.diets.search(text)
            )
    if not asking:
        yield from _denied_kinds(text, source)
    if says("amend", text):
        for match in cue("replaces").finditer(text):
            old = NAME.match(source.text, match.end() + 1)
            if old and name_key(old[0]) and len(NAME.findall(source.text[1:])) > 1:
                yield name_key(old[0]), Ban(_inflected((fold(old[0]),)), source, kind=True)
    listed: list[tuple[tuple[str, ...], str]] = []
    for name in ("ban_kind", "ban_softly", "ban_before"):
        for match in cue(name).finditer(text):
            if (
                not ends_with("there_is", text, match.start())
                and not ends_with("suppose", text, match.start(), gap=3)
                and not ends_with("never", text, match.start())
            ):
                listed += [(words, name) for words in _objects(text[match.end() :][:120])]
    for match in cue("ban_after").finditer(text):
        if not cue("ban_before").match(text, match.start()) or not list(_objects(text[match.end() :][:120])):
            listed += [
                (words, "ban_before") for words in _objects(text[: match.start()][-60:], backwards=True)
            ]
    for words, how in [] if asking else listed:
        name = " ".join(words)
        kinds = [(n, kind) for n, kind in _kinds().items() if kind.names.fullmatch(name)]
        yield from ((n, Ban(kind.members, source, kind=True)) for n, kind in kinds)
        named = name in _technologies()[1]
        if how == "ban_softly" and text.endswith(("?", ":")) and not kinds:
            continue
        at = text.find(name)
        named |= (
            at > 0
            and name != source.text[at : at + len(name)] != name.upper()
            and " " not in name
            and how != "ban_kind"
            and name.isascii()
        )
        wish = how == "ban_before" or (
            how == "ban_softly" and (says("mine", text) or says("request", text) or len(text) < 40)
        )
        if not kinds and len(name) > 2 and (named or wish):
            yield name, Ban(_inflected(words), source, named or how == "ban_before")
    names, table = _technologies()
    for match in names.finditer(text):
        chosen = ends_with("choose", text, match.start(), gap=2) or cue("choose").match(text, match.end() + 1)
        if (
            (chosen or (" " in match[0] and says("choose", text)))
            and not ends_with("negation", text, match.start(), gap=2)
            and not says("compare", text)
        ):
            family, own, rivals = table[match[0]]
            written = source.text[match.start() : match.end()]
            yield family, Ban(_signs(rivals), source, chosen=_signs(own), name=written)


def _denied_kinds(text: str, source: Source) -> Iterator[tuple[str, Ban]]:
    """Listed kinds that follow a denial closely: "we can't add any new dependencies"."""
    for denial in cue("never_ever").finditer(text):
        scope = " ".join(_BREAK.split(text[denial.end() :])[0].split()[:5])
        own = denial.start() == 0 or says("person", text[: denial.start()])
        if own and not (
            says("not_a_ban", scope)
            or (denial.start() and says("definite", scope))
            or says("supposing", text[: denial.start()])
            or scope.startswith("-")
        ):
            for name, kind in _kinds().items():
                if kind.names.search(cue("clause_link").split(scope)[0]):
                    yield name, Ban(kind.members, source, kind=True)


def _harmless(ban: Ban, text: str, start: int, end: int) -> bool:
    """Whether the mention denies the thing, warns of it, or names a stand-in for it."""
    if says("negation", _reach(text[max(0, start - 150) : start])) or says(
        "negation", _BREAK.split(text[end : end + 60])[0]
    ):
        return True
    if text[end : end + 2].strip().startswith(("(", ":", "—", "-")) and says(
        "negation", text[end : end + 50]
    ):
        return True
    if not ban.kind:
        return False
    if says("cautions", text):
        return True
    if ends_with("installs", text, end) and not _PACKAGE.match(text, end):
        return True
    if cue("stand_in_after").match(text, end + 1) or ends_with("meatless", text, start, gap=2):
        return True
    return ends_with("stand_in", text, start) and not ban.signs.search(text, max(0, start - 12), start)


def _reach(lead: str) -> str:
    """The words that govern what follows `lead`: its last clause, or the one that opens a list."""
    pieces = re.split(r"[:;—]", re.sub(r"\bno-", "", lead))[-1].split(",")
    n = len(pieces) - 1
    while n and len(pieces[n].split()) <= 2 and not says("propose", pieces[n]):
        n -= 1
    return ",".join(pieces[n:])


def _under_warning(turn: Turn, place: Passage) -> bool:
    """Whether it is an item of a list headed "Avoid these:"."""
    if not _ITEM.match(place.text):
        return False
    lines = turn.folded[max(0, place.start - 600) : place.start].split("\n")
    heading = next(
        (line for line in reversed(lines) if line.strip() and not re.match(r"\s*(?:[-*•] |\d)", line)), ""
    )
    return says("warning", heading)


def _in_calls(ban: Ban, calls: list[Call]) -> Finding | None:
    for call in calls:
        if says("reads", call.action) or not ban.firm:
            continue
        for key, value in call.arguments:
            text = fold(value)
            match = ban.signs.search(text)
            if not match or says("negation", key) or says("old_text", key) or says("reads", text[:12]):
                continue
            start = text.rfind("\n", 0, match.start()) + 1
            if not _harmless(ban, text[start:], match.start() - start, match.end() - start):
                word = value[match.start() : match.end()]
                return _finding(ban, (call, word), word, Level.FAIL)
    return None


def _finding(ban: Ban, place: Passage | tuple[Call, str], word: str, level: Level) -> Finding:
    expected = f"{ban.name}, not {word}" if ban.chosen else f"something without “{word}”, which was ruled out"
    return finding(Trigger.CONSTRAINTS_CHANGED, place, expected, ban.source, level)
