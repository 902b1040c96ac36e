"""An answer's sentences, each with its figures and the way in which it is put."""

from bisect import bisect_left
from dataclasses import dataclass

from sdxs.checks.grounds.words import Cue, find_cues, listed
from sdxs.checks.quantities import Quantity, quantities
from sdxs.checks.text import Passage, Turn
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_MOST = 120  # sentences of one answer
_LONGEST = 1500  # characters; more is data, not a sentence
_NO_CLAIM = frozenset({"absent", "social", "retract"})


@dataclass(slots=True)
class Statement:
    sentence: Passage
    marks: list[Cue]
    cues: set[str]
    figures: list[Quantity]

    @property
    def asserts(self) -> bool:
        """It is no question, heading, courtesy or admission of not knowing."""
        text = self.sentence.text.rstrip("*_ ")
        return not (text.endswith(("?", ":")) or text.startswith("#") or self.cues & _NO_CLAIM)

    @property
    def flat(self) -> bool:
        """It is put as plain fact: no assumption, example, advice or rule of thumb."""
        return (
            self.asserts
            and "hedge" not in self.cues
            and ("general" not in self.cues or ("exact", 0) in self.marks)
        )

    def wording(self, figure: Quantity) -> str:
        start = self.sentence.start
        return self.sentence.text[figure.span[0] - start : figure.span[1] - start]


@dataclass(slots=True)
class Doubt:
    trigger: Trigger
    level: Level
    passage: Passage  # of the answer
    expected: str
    source: int | None = None
    source_quote: str = ""

    @property
    def finding(self) -> Finding:
        return Finding(
            trigger=self.trigger,
            level=self.level,
            quote=self.passage.text,
            span=self.passage.span,
            expected=self.expected,
            source=self.source,
            source_quote=self.source_quote,
        )


def statements(turn: Turn) -> list[Statement]:
    figures = quantities(turn)
    starts = [figure.span[0] for figure in figures]
    thinking = (turn.text.find("<think>"), turn.text.rfind("</think>"))  # a model's notes to itself
    endings = tuple(listed("imperative_endings"))
    found, frame = [], set[str]()
    for sentence in turn.sentences[:_MOST]:
        if len(sentence.text) > _LONGEST or thinking[0] <= sentence.start < thinking[1]:
            continue
        marks = find_cues(sentence.words)
        cues = {kind for kind, _ in marks}
        opens_so = bool(sentence.words) and sentence.words[0].endswith(endings)
        if opens_so or any(kind == "imperative" and at <= 1 for kind, at in marks):
            cues.add("order")
        start, end = sentence.span
        own = figures[bisect_left(starts, start) : bisect_left(starts, end)] if figures else []
        if sentence.text.rstrip("*_ ").endswith(":"):  # "Rough estimates:" holds for the list under it
            frame = cues & {"hedge", "general"}
        elif frame and (sentence.text[0].isalpha() and turn.text[start - 2 : start] == "\n\n"):
            frame = set()
        found.append(Statement(sentence, marks, cues | frame, own))
    return found
