"""Binds each quantity of a message to what it is a quantity of."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.analysis.quantities import Quantity, with_weekdays
from sdxs.checks.analysis.text import Passage, Turn, once
from sdxs.checks.languages import Lexicon, any_of

CALENDAR = ("date", "time", "weekday", "ordinal", "calendar_year")
DOCUMENT = 1200  # a user's message longer than this is mostly pasted material
# A line of a log, a table or code. Its figures are data, and state nothing about the task.
_MACHINE = re.compile(r"[|={}\[\]`]|://|\w[_\\]\w|\w/\w+/|\.\w{1,4}:\d|\w: .{1,80}\w: ")
_READ, _MOST = 20_000, 80  # characters and figures of one message
_SENTENCE = 2000  # anything longer is data, not prose
_REACH = 120  # characters on either side of a number in which its subject may stand


@lru_cache(maxsize=50_000)
def topic(word: str, lexicon: Lexicon) -> str:
    """The stem of a word that can name a subject, cut short so that "weigh" meets "weight"; or nothing."""
    word = word.removesuffix("'s")
    if (
        not word
        or word in lexicon.stopwords
        or word[0].isdigit()
        or lexicon.pattern("context.filler").fullmatch(word)
    ):
        return ""
    root = _synonyms(lexicon).get(lexicon.stem(word), lexicon.stem(word))
    return root[: 5 if root.isascii() else 4]  # inflected languages vary sooner


@cache
def _synonyms(lexicon: Lexicon) -> dict[str, str]:
    return {lexicon.stem(word): lexicon.stem(key) for word, key in lexicon.table("synonyms").items()}


def topics(passage: Passage) -> list[str]:
    return [found for word in passage.words if (found := topic(word, passage.lexicon))]


@dataclass(eq=False)
class Figure:
    quantity: Quantity
    text: str  # as written
    index: int
    sentence: Passage
    before: Passage  # its clause on either side
    after: Passage
    subject: frozenset[str]
    head: str  # the word of the subject that stands nearest
    per: str = ""  # "night" in "$90 a night"

    def __post_init__(self) -> None:
        self.kind = self.quantity.kind

    @lazy
    def clause(self) -> Passage:
        return self.near(_REACH, _REACH)

    def near(self, before: int, after: int) -> Passage:
        return self.sentence.with_text(f"{self.before.text[-before:]} # {self.after.text[:after]}")

    def comparable(self, other: "Figure") -> bool:
        """Whether the two could be values of one thing. A bare number may be an amount of anything."""
        if (mine := self.kind) and (theirs := other.kind):
            return mine == theirs
        if self.kind == other.kind:  # both count the same things, with or without an adjective before them
            nouns = self.quantity.noun, other.quantity.noun
            named = all(nouns) and (self.head in other.subject or other.head in self.subject)
            return nouns[0] == nouns[1] or named
        bare, united = (self, other) if not self.kind else (other, self)
        large = bare.quantity.step >= 100  # "40 thousand" is no length of time
        return not bare.quantity.noun and (united.kind == "money" if large else united.kind not in CALENDAR)

    def equals(self, other: "Figure") -> bool:
        return (self.kind == "weekday") == (other.kind == "weekday") and self.quantity.same(other.quantity)


def own_sentences(turn: Turn) -> list[Passage]:
    """The sentences in which the writer speaks for themselves: of a long paste, only the edges."""
    sentences, text = turn.sentences, turn.text
    letter = len(text) <= 2 * DOCUMENT and turn.says("context.speaker", len(text[:40].partition("\n")[0]))
    if turn.role == "user" and len(text) > DOCUMENT and not letter:
        head, tail = text.find("\n", 0, 600), text.rfind("\n\n", len(text) - 400, -2)
        sentences = [s for s in (*sentences[:8], *sentences[8:][-4:]) if s.start < head or s.start > tail > 0]
    return [sentence for sentence in sentences[:120] if len(sentence.text) < 500]


def own_figures(turn: Turn) -> list[Figure]:
    """Those that the writer gives in their own words. What is pasted is GROUNDS' to compare with."""
    if turn.role != "user" or len(turn.text) <= DOCUMENT:
        figures = read_figures(turn)
    else:
        figures = [figure for s in own_sentences(turn) for figure in _bind(turn, s, with_weekdays(s))]
    return [figure for figure in figures if not _MACHINE.search(figure.sentence.text)]


@once
def read_figures(turn: Turn) -> list[Figure]:
    """The figures of a message's prose."""
    found = [item for item in with_weekdays(turn)[:_MOST] if item.span[0] < _READ]
    for match in _patterns(turn.lexicon)[2].finditer(turn.folded, 0, _READ):  # "twice a day"
        span, times = (match.start(), match.start() + match[0].rindex(" ")), turn.lexicon.table("frequencies")
        found = [item for item in found if item.span[0] != span[0]] + [
            Quantity(int(times[match[0]]), "times", span)
        ]
    grouped: dict[int, list[Quantity]] = {}
    for item in found:
        n = bisect_right(turn.sentences, item.span[0], key=lambda sentence: sentence.start) - 1
        if n >= 0 and item.span[0] < turn.sentences[n].span[1] and len(turn.sentences[n].text) < _SENTENCE:
            grouped.setdefault(n, []).append(item)
    return [figure for n, items in grouped.items() for figure in _bind(turn, turn.sentences[n], items)]


@cache
def _patterns(lexicon: Lexicon) -> tuple[re.Pattern[str], ...]:
    """The end of a clause, the rate after an amount, and a frequency."""
    link, per = lexicon.pattern("context.clause_link").pattern, lexicon.pattern("context.per").pattern
    return (
        re.compile(rf"[,;](?=\s)|[()]|{link}"),
        re.compile(rf"[.*]{{0,3}}(?: [^\W\d_]{{4,20}})?? ?(?:/ ?|{per} )([^\W\d_]{{1,20}})"),
        re.compile(rf"(?<!\w){any_of(lexicon.table('frequencies'))}(?!\w)"),
    )


def _bind(turn: Turn, sentence: Passage, items: list[Quantity]) -> list[Figure]:
    text, lexicon, figures = sentence.folded, sentence.lexicon, list[Figure]()
    boundary, rates, _ = _patterns(lexicon)
    spans = [(item.span[0] - sentence.start, item.span[1] - sentence.start) for item in items]
    for start, end in spans:
        text = text[:start] + "#" * (end - start) + text[end:]
    for item, (start, end) in zip(items, spans, strict=True):
        kin = [span for other, span in zip(items, spans, strict=True) if other.kind == item.kind]
        left = max([start - _REACH, 0, *(stop for _, stop in kin if stop <= start)])
        right = min([end + _REACH, *(begin for begin, _ in kin if begin >= end)])
        *earlier, before = map(sentence.with_text, boundary.split(text[left:start]))
        after, *later = map(sentence.with_text, boundary.split(text[end:right]))
        rate = match[1] if (match := rates.match(text, end)) else ""
        per = lexicon.table("units").get(rate, "person" * lexicon.says("context.people", rate))
        leading = topics(before)[-4:]
        trailing = topics(after.with_text(after.text.replace(rate, "")) if per else after)[:3]
        if leading and not later and any(begin == right for begin, _ in kin):
            trailing = trailing[: bool(item.noun)]  # the rest is the next number's label
        if not leading and not trailing and earlier:
            leading = topics(earlier[-1])[-4:]
        labels = before.ends_with("context.numbered") and not after.says("context.of", 16)
        if not item.unit and (labels or text[start - 1 : start] in ("#", "№")):
            continue
        counted = topic(item.noun, lexicon) in trailing
        head = (
            trailing[0]
            if trailing and (counted or not leading or after.opens_with("context.of"))
            else "".join(leading[-1:])
        )
        if (item.unit == "year" or (not (item.unit or item.noun) and item.value < 100)) and _is_age(
            before, after
        ):
            item, leading, head = replace(item, unit="year", noun=""), [*leading, "age"], "age"
        if not item.unit and (
            (not item.noun and before.ends_with("context.party")) or after.opens_with("context.people")
        ):
            item = replace(item, unit="person")
        elif item.noun and not counted:
            item = replace(item, noun="")
        subject = frozenset(leading + trailing + ["person"] * (item.unit == "person"))
        written = turn.text[slice(*item.span)]
        figures.append(Figure(item, written, turn.index, sentence, before, after, subject, head, per))
    return figures


def _is_age(before: Passage, after: Passage) -> bool:
    near = before.with_text(f"{before.text[-20:]} {after.text[:10]}")
    return near.says("context.age")
