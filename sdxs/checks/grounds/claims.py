"""An answer's sentences, each with its figures and the way in which it is put."""

from bisect import bisect_left
from dataclasses import dataclass

from sdxs.checks.grounds.words import Cue, find_cues
from sdxs.checks.quantities import Quantity, quantities
from sdxs.checks.text import Passage, Turn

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
        return not (text.endswith("?") or text.startswith("#") or self.cues & _NO_CLAIM)

    @property
    def flat(self) -> bool:
        """It is put as plain fact: no assumption, example, advice or rule of thumb."""
        return self.asserts and "hedge" not in self.cues and "general" not in self.cues

    def wording(self, figure: Quantity) -> str:
        start = self.sentence.start
        return self.sentence.text[figure.span[0] - start : figure.span[1] - start]


def statements(turn: Turn) -> list[Statement]:
    figures = quantities(turn)
    starts = [figure.span[0] for figure in figures]
    found, frame = [], set[str]()
    for sentence in turn.sentences[:_MOST]:
        if len(sentence.text) > _LONGEST:
            continue
        marks = find_cues(sentence.words)
        cues = {kind for kind, _ in marks}
        start, end = sentence.span
        own = figures[bisect_left(starts, start) : bisect_left(starts, end)] if figures else []
        if sentence.text.rstrip("*_ ").endswith(":"):  # "Rough estimates:" holds for the list under it
            frame = cues & {"hedge", "general"}
        elif frame and (sentence.text[0].isalpha() and turn.text[start - 2 : start] == "\n\n"):
            frame = set()
        found.append(Statement(sentence, marks, cues | frame, own))
    return found
