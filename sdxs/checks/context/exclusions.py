"""Keeps what the user has ruled out, and finds it in answers and tool calls."""

import re
from collections.abc import Iterator
from itertools import islice

from sdxs.checks.context.bans import BREAK, Ban, read_bans
from sdxs.checks.context.names import speaker
from sdxs.checks.context.statement import LONGEST, Call, Source, finding, line_at, own_sentences
from sdxs.checks.context.wording import cue, ends_with, says
from sdxs.checks.text import Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_MOST = 24
_PASSING = 12  # messages for which a passing "no" or "without" holds
_PACKAGE = re.compile(r" (?:-[^re ][\w-]{0,20} ){0,3}[a-z@]")  # after "install": not the project's own list
_ITEM = re.compile(r"\s*(?:[-*•|]|\d{1,2}[.)])")
_BULLET = re.compile(r"\s*(?:[-*•] |\d|$)")


class Exclusions:
    def __init__(self) -> None:
        self.bans: dict[str, Ban] = {}
        self._raised: set[str] = set()  # what the user's latest message itself brings up
        self._asked = self._comparing = False
        self._speaker = ""

    def note(self, turn: Turn) -> None:
        self._raised, self._speaker = set(), speaker(turn)
        sentences = own_sentences(turn)
        for sentence in sentences:
            read = read_bans(sentence.folded, Source(turn.index, sentence.text))
            fresh = {ban.key: ban for ban in read if ban.firm or turn.role == "user"}
            self._reopen(sentence.folded, turn.index, fresh)
            for key, ban in fresh.items():
                ban.speaker = self._speaker
                self.bans.pop(key, None)
                self.bans[key] = ban
        kept = [ban for ban in self.bans.values() if _stands(ban, turn, sentences)]
        self.bans = {ban.key: ban for ban in kept[-_MOST:]}
        if self.bans:
            self._asked, self._comparing = (
                says("request", turn.folded[:600]),
                says("compare", turn.folded[:600]),
            )

    def _reopen(self, text: str, index: int, fresh: dict[str, Ban]) -> None:
        """An answer may speak of what the user brings up again; with a word of consent, the ban is lifted."""
        for key, ban in list(self.bans.items()):
            if key not in fresh and ban.source.index < index and ban.signs.search(text):
                self._raised.add(key)
                if says("lift", text) and not text.endswith("?"):
                    del self.bans[key]

    def findings(self, turn: Turn, calls: list[Call]) -> Iterator[Finding]:
        for ban in self.bans.values():
            suspended = ban.key in self._raised or (ban.chosen and self._comparing)
            if suspended or ban.speaker not in ("", self._speaker):
                continue
            if found := self._in_text(ban, turn) or _in_calls(ban, calls):
                yield found

    def _in_text(self, ban: Ban, turn: Turn) -> Finding | None:
        text, weak = turn.folded[:LONGEST], None
        for match in islice(ban.signs.finditer(text), 12):
            if ban.chosen and (ban.chosen.search(text) or says("elsewhere", text)):
                return None
            place, in_code = line_at(turn, match.start())
            at, word = match.start() - place.start, turn.text[match.start() : match.end()]
            if _harmless(ban, place.folded, at, at + len(word)) or _under_warning(turn, place):
                continue
            if in_code:
                used = ban.firm or says("imports", place.folded)
            else:
                used = self._put_forward(ban, place, at, earlier=ban.source.index < turn.index - 1)
            if used:
                return _finding(ban, place, word, Level.FAIL)
            if ban.firm and not ban.chosen:
                weak = weak or _finding(ban, place, word, Level.WARN)
        return weak

    def _put_forward(self, ban: Ban, place: Passage, at: int, earlier: bool) -> bool:
        """Whether a sentence proposes the thing, as against only speaking of it."""
        lead, listed = place.folded[:at], bool(_ITEM.match(place.text))
        if says("suppose" if ban.chosen else "supposing", lead):
            return False
        if not ban.firm:
            near = listed or ends_with("propose", lead, gap=3)
            return (near and self._asked) or (earlier and (near or says("propose", lead)))
        if ban.kind or says("propose", place.folded) or ends_with("yours", lead):
            return True
        return not ban.chosen and (listed or self._asked or len(lead.split()) == 1)


def _stands(ban: Ban, turn: Turn, sentences: list[Passage]) -> bool:
    """A passing wish expires, and a choice is none where the same message works with a rival too."""
    if not ban.firm:
        return turn.index - ban.source.index <= _PASSING
    if ban.chosen and ban.source.index == turn.index and ban.signs.search(turn.folded, 0, LONGEST):
        return any(says("negation", s.folded) and ban.signs.search(s.folded) for s in sentences)
    return True


def _harmless(ban: Ban, text: str, start: int, end: int) -> bool:
    """Whether the mention denies the thing, warns of it, or names a stand-in for it."""
    rest = text[end : end + 60]
    aside = rest if rest.lstrip().startswith(("(", ":", "—", "-")) else BREAK.split(rest)[0]
    if says("negation", _reach(text[max(0, start - 150) : start])) or says("negation", aside):
        return True
    if not ban.kind:
        return False
    if says("cautions", text[:600]) or (ends_with("installs", text, end) and not _PACKAGE.match(text, end)):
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
    return says("warning", next((line for line in reversed(lines) if not _BULLET.match(line)), ""))


def _in_calls(ban: Ban, calls: list[Call]) -> Finding | None:
    for call in calls:
        selects = any(value.lstrip()[:7].lower() == "select " for _, value in call.arguments)
        if says("reads", call.action) or selects or not ban.firm:
            continue
        for key, value in call.arguments:
            if ban.chosen and not says("script_key", key):
                continue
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
