"""Conditions that an answer turns round: "before meals" for "after", or a call with a refused option."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from sdxs.checks.context.names import REACH, name_key, names
from sdxs.checks.context.statement import DOCUMENT, LONGEST, Call, Source, finding
from sdxs.checks.context.wording import cue, says, term, terms, topics, wants_retelling
from sdxs.checks.contrasts import Sides, opposed, sides
from sdxs.checks.text import WORD, Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_PARTIES = frozenset({"lease", "sale", "court", "loan", "job", "works"})
_NEAR = 12  # characters between a party and its name
_QUOTATION = re.compile(r': ["«“]')
_CLAUSE_END = re.compile(r"[,;:!?]|\.(?:\s|$)")


@dataclass(slots=True)
class _Given:
    source: Source
    sentence: Passage
    sides: Sides


class Conditions:
    def __init__(self) -> None:
        self._given: deque[_Given] = deque(maxlen=16)
        self._parties: dict[tuple[str, str], tuple[int, Source]] = {}  # by name and group: its side
        self._refused: list[tuple[str, Source]] = []  # by the latest request: the Y of "X, not Y"
        self._retold = False  # the latest request wants its words passed on, or asks what a text says

    def note(self, turn: Turn) -> None:
        opening = turn.folded[:DOCUMENT]
        self._refused = []
        self._retold = wants_retelling(opening) or bool(_QUOTATION.search(opening))
        self._retold &= not says("inverts", opening[:100])
        for sentence in turn.sentences[:30] if len(turn.text) <= DOCUMENT else ():
            source = Source(turn.index, sentence.text)
            if found := sides(sentence.folded[:REACH]):
                self._given.append(_Given(source, sentence, found))
                self._parties |= {key: (side, source) for key, side in _parties(sentence, found)}
            if turn.role == "user" and not sentence.text.endswith("?"):
                self._refused += [(word, source) for word in _refused(sentence.folded[:REACH])]
        self._parties = dict(list(self._parties.items())[-16:])

    def findings(self, turn: Turn, calls: list[Call], material: deque[Passage]) -> Iterator[Finding]:
        if self._refused:
            yield from self._in_calls(calls)
        if not self._given or not (whole := sides(turn.folded[: LONGEST // 4])):
            return
        for sentence in turn.sentences[:30]:
            said = sides(sentence.folded[:REACH])
            if said and (
                found := self._recast(sentence, said) or self._turned(sentence, said, whole, material)
            ):
                yield found
                return

    def _in_calls(self, calls: list[Call]) -> Iterator[Finding]:
        for call in (
            call for call in calls if not says("reads", call.action) and not says("undoes", call.action)
        ):
            for key, value in call.arguments:
                name = term(WORD.findall(fold(value) + " a")[0]) if " " not in value else ""
                for word, source in self._refused:
                    if name == word and not says("negation", key) and not says("old_text", key):
                        yield finding(Trigger.CONSTRAINTS_CHANGED, (call, value), f"not {value}", source)
                        return

    def _recast(self, sentence: Passage, said: Sides) -> Finding | None:
        """The buyer is called the seller."""
        for key, side in _parties(sentence, said):
            if key in self._parties and self._parties[key][0] != side:
                expected = "this party has the other role"
                return finding(Trigger.ENTITIES_CONFUSED, sentence, expected, self._parties[key][1])
        return None

    def _turned(
        self, sentence: Passage, said: Sides, whole: Sides, material: deque[Passage]
    ) -> Finding | None:
        """Most of a given sentence is said again, with the opposite of one word, which nobody has used."""
        if not self._retold or not _plain(sentence) or says("correcting", sentence.folded):
            return None
        for given in reversed(self._given):
            for group, old, new in opposed(given.sides, said) if _plain(given.sentence) else ():
                used = any(said[group].keys() & other.sides.get(group, {}).keys() for other in self._given)
                if used or len(whole.get(group, ())) != 1:
                    continue
                theirs, ours = _around(given.sentence, old), _around(sentence, new)
                shared = len(theirs & ours)
                if shared >= max(2, min(len(theirs), len(ours)) / 2) and not any(
                    new[0] in passage.folded for passage in material if passage.text != given.source.text
                ):
                    expected = f"“{old[0]}”, not “{new[0]}”"
                    return finding(Trigger.NUMBERS_SHIFTED, sentence, expected, given.source)
        return None


def _plain(sentence: Passage) -> bool:
    text = sentence.folded[:REACH]
    return not (text.endswith("?") or says("denial", text) or says("perhaps", text))


def _around(sentence: Passage, word: re.Match[str]) -> set[str]:
    text = sentence.folded
    return set(topics(f"{text[max(word.start() - 80, 0) : word.start()]} {text[word.end() :][:80]}"))


def _parties(sentence: Passage, found: Sides) -> Iterator[tuple[tuple[str, str], int]]:
    """The names that stand in apposition to a party's role."""
    for group in _PARTIES.intersection(found):
        for side, role in found[group].items():
            for name in names(sentence.text):
                between = sentence.folded[min(name.end(), role.end()) : max(name.start(), role.start())]
                link = " ".join(WORD.findall(between)) or between.strip(' «»"(—–-')
                if len(between) <= _NEAR and (not link or cue("apposition").fullmatch(link)):
                    yield (name_key(name[0]), group), side


def _refused(text: str) -> Iterator[str]:
    for match in cue("replaces").finditer(text):
        named = terms(_CLAUSE_END.split(text[match.end() :])[0])
        if len(named) == 1 and text[: match.start()].rstrip().endswith(",") and text.count(named[0]) < 2:
            yield named[0]
