"""The things that the user has pointed at: identifiers, and which way a route or a debt runs."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from rapidfuzz.distance import DamerauLevenshtein

from sdxs.checks.context.names import name_at, name_key, names
from sdxs.checks.context.statement import DOCUMENT, LONGEST, Call, Source, finding, line_at
from sdxs.checks.context.wording import cue, ends_with, says
from sdxs.checks.text import Passage, Turn, clip, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_TOKEN = re.compile(r"(?<![\w.@+#№-])[#№]?[\w+][\w.@+-]{2,60}")
_CODE = re.compile(
    r"[#№][a-z-]{0,4}\d{3,}|[a-z]{1,5}-?\d{3,}[a-z\d-]*|\+?\d{6,}|\+?\d+(?:-\d{2,}){2,}|[\w.+-]+@[\w-]+\.[\w.]+"
)
_HINT = re.compile(r"\d\d\d|@")
_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d|\d+000")
_CONFUSED = Trigger.ENTITIES_CONFUSED


def _identifiers(folded: str, bare: bool = False) -> Iterator[tuple[str, int]]:
    for match in _TOKEN.finditer(folded, 0, LONGEST) if _HINT.search(folded, 0, LONGEST) else ():
        token = match[0].rstrip(".-")
        numbered = (
            token.isdigit() and len(token) > 3 and (bare or ends_with("recorded", folded, match.start()))
        )
        if not token.isalpha() and (numbered or _CODE.fullmatch(token)) and not _DATE.fullmatch(token):
            yield token.lstrip("#№"), match.start() + (token[0] in "#№")


def _pairs(sentence: Passage) -> Iterator[tuple[str, str, str]]:
    """Each ordered pair of names, with what orders them: ("route", "Oslo", "Rome")."""
    found = names(sentence.text)
    text = sentence.folded
    if len(found) < 2:
        return
    starts = [m[0] for m in found if ends_with("origin", text, m.start(), gap=1)]
    ends = [m[0] for m in found if ends_with("destination", text, m.start())]
    ends = [name for name in ends if name not in starts[:1]]
    if starts and len(ends) == 1:
        yield "route", starts[0], ends[0]
    for first, second in pairwise(found):
        between = text[first.end() : second.start()].strip()
        if between in ("→", "->") and len(found) == 2:
            yield "route", first[0], second[0]
        elif len(between) < 20 and says("owes", between) and not says("negation", between):
            yield between.split()[0][:3], first[0], second[0]


def _slots(sentence: Passage) -> Iterator[tuple[str, re.Match[str]]]:
    """Each name that follows a preposition, with that preposition."""
    for match in cue("slot").finditer(sentence.folded, 0, 600):
        if name := name_at(sentence.text, match.end() + 1):
            yield match[0], name


class References:
    def __init__(self, material: deque[Passage]) -> None:
        self._material = material
        self._identifiers: dict[str, Source] = {}
        self._pairs: dict[tuple[str, str, str], tuple[str, Source]] = {}
        self._slots: dict[str, tuple[str, Source]] = {}  # "to": the place that the user last put after it
        self._recent: deque[Turn] = deque(maxlen=30)
        self._going_back = False
        self._request, self._addressed = -1, False  # the user's latest message; a call has used its address
        self.checked = False

    def note(self, turn: Turn) -> None:
        self._recent.append(turn)
        self._going_back |= says("going_back", turn.folded[:DOCUMENT])
        if turn.role != "user" or len(turn.text) > DOCUMENT:
            return
        self._request, self._addressed = turn.index, False
        for sentence in turn.sentences:
            source = Source(turn.index, sentence.text)
            self._identifiers |= {token: source for token, _ in _identifiers(sentence.folded)}
            if sentence.text[1:].islower():
                continue
            for link, name in _slots(sentence):
                self._slots[link] = name[0], source
            for relation, first, second in _pairs(sentence):
                self._pairs[relation, name_key(first), name_key(second)] = f"{first} → {second}", source
        self._identifiers = dict(list(self._identifiers.items())[-40:])
        self._pairs = dict(list(self._pairs.items())[-20:])

    def findings(self, turn: Turn, calls: list[Call]) -> Iterator[Finding]:
        self.checked = False
        if self._identifiers:
            yield from islice(chain(self._mistyped(turn, calls), self._misaddressed(calls)), 1)
        if self._pairs:
            yield from self._reversed(turn, calls)
        if self._slots:
            yield from self._stranger(turn)
        self._recent.append(turn)

    def _stranger(self, turn: Turn) -> Iterator[Finding]:
        """A name from nowhere in the place of the user's: "your trip to Madrid" for Lisbon."""
        for sentence in turn.sentences[:6]:
            text = sentence.folded
            for link, name in _slots(sentence) if says("yours", text) or says("confirm", text) else ():
                if link not in self._slots or not (
                    ends_with("yours", text, name.start(), gap=2) or says("confirm", text)
                ):
                    continue
                given, source = self._slots[link]
                if name_key(given) in turn.folded[:LONGEST]:
                    self.checked = True
                elif name[0].isascii() == given.isascii() and not says("suppose", text):
                    outing = says("outing", text[: name.start()]) and says("outing", fold(source.text))
                    if outing and not any(
                        name_key(name[0]) in p.folded for p in (*self._recent, *self._material)
                    ):
                        yield finding(_CONFUSED, sentence, f"{given}, not {name[0]}", source)
                        return

    def _mistyped(self, turn: Turn, calls: list[Call]) -> Iterator[Finding]:
        """An identifier that is nearly the user's, and that nothing in the conversation holds."""
        used: dict[str, Passage | tuple[Call, str]] = {}
        for token, at in _identifiers(turn.folded):
            if len(used) < 40:
                used.setdefault(token, line_at(turn, at)[0])
        for call in calls:
            for _, value in call.arguments:
                used |= {
                    token: (call, value)
                    for token, _ in _identifiers(fold(value), bare=True)
                    if len(value) < 80
                }
        self.checked |= bool(used.keys() & self._identifiers.keys())
        for token, place in used.items():
            if token in self._identifiers or (isinstance(place, Passage) and says("suppose", place.folded)):
                continue
            for given, source in self._identifiers.items():
                slips = 1 + (len(given) > 8) + 2 * ("@" in given)
                near = DamerauLevenshtein.distance(token, given, score_cutoff=slips) <= slips
                differs = given not in used and token not in given and given not in token
                if near and differs and not any(token in passage.folded for passage in self._material):
                    at = fold(source.text).find(given)
                    expected = f"{source.text[at : at + len(given)]}, exactly as given"
                    yield finding(Trigger.NUMBERS_SHIFTED, place, expected, source)
                    return

    def _misaddressed(self, calls: list[Call]) -> Iterator[Finding]:
        """A call sends to another address than the only one that the user's request names."""
        given = [(token, source) for token, source in self._identifiers.items() if "@" in token]
        if len(given) != 1 or given[0][1].index != self._request:
            return
        address, source = given[0]
        self._addressed |= any(address in fold(call.raw[:LONGEST]) for call in calls)
        lead = fold(source.text).partition(address)[0]
        if self._addressed or not ends_with("addressee", lead) or says("several", fold(source.text)):
            return
        for call in calls:
            for key, value in call.arguments:
                if "@" in value and says("destination_key", key) and not says("negation", lead):
                    yield finding(_CONFUSED, (call, value), f"{address}, not {clip(value, 80)}", source)

    def _reversed(self, turn: Turn, calls: list[Call]) -> Iterator[Finding]:
        stated: dict[tuple[str, str, str], Passage | tuple[Call, str]] = {}
        for sentence in turn.sentences[:40]:
            if not says("going_back", sentence.folded):
                stated |= {(how, name_key(a), name_key(b)): sentence for how, a, b in _pairs(sentence)}
        for call in calls:
            start = next((value for key, value in call.arguments if says("origin_key", key)), "")[:30]
            end = next((value for key, value in call.arguments if says("destination_key", key)), "")[:30]
            if start and end:
                stated["route", name_key(start), name_key(end)] = call, start
        if stated.keys() & self._pairs.keys():
            self.checked = True
            return
        for (how, first, second), place in stated.items():
            known = self._pairs.get((how, second, first))
            if known and not (how == "route" and self._going_back):
                yield finding(_CONFUSED, place, f"{known[0]}, not the other way round", known[1])
                return
