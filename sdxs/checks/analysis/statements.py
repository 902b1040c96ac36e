"""An answer's sentences, each with its figures and the way in which it is put."""

from bisect import bisect_left
from dataclasses import dataclass

from sdxs.checks.analysis.quantities import Quantity, quantities
from sdxs.checks.analysis.text import Passage, once

Cue = tuple[str, int]  # a key of the `[cues]` table, and the place of the phrase's first word
_MOST = 120  # sentences of one answer
_LONGEST = 1500  # characters; more is data, not a sentence


@once
def find_cues(passage: Passage) -> list[Cue]:
    index = passage.lexicon.index("cues")
    words = list(map(index.spellings, passage.words))
    return [
        (kind, at)
        for at, word in enumerate(words)
        if word
        for _, kinds in index.at(words, at)
        for _, kind in kinds
    ]


def cues(passage: Passage) -> set[str]:
    return {kind for kind, _ in find_cues(passage)}


@dataclass(slots=True)
class Statement:
    sentence: Passage
    cues: set[str]
    figures: list[Quantity]

    @property
    def asserts(self) -> bool:
        """Whether it is no question, heading, courtesy or admission of not knowing."""
        text = self.sentence.text.rstrip("*_ ")
        return not (
            text.endswith(("?", ":")) or text.startswith("#") or self.cues & {"absent", "social", "retract"}
        )

    @property
    def flat(self) -> bool:
        """Whether it is put as plain fact: no assumption, example, advice or rule of thumb."""
        general = "general" in self.cues and ("exact", 0) not in find_cues(self.sentence)
        return self.asserts and "hedge" not in self.cues and not general

    def wording(self, figure: Quantity) -> str:
        start = self.sentence.start
        return self.sentence.text[figure.span[0] - start : figure.span[1] - start]


@once
def statements(answer: Passage) -> list[Statement]:
    figures, endings = quantities(answer), tuple(answer.lexicon.words("grounds.imperative_endings"))
    starts = [figure.span[0] for figure in figures]
    thinking = (answer.text.find("<think>"), answer.text.rfind("</think>"))  # a model's notes to itself
    found, frame = [], set[str]()
    for sentence in answer.sentences[:_MOST]:
        if len(sentence.text) > _LONGEST or thinking[0] <= sentence.start < thinking[1]:
            continue
        kinds, (start, end) = cues(sentence), sentence.span
        opens_so = bool(sentence.words) and sentence.words[0].endswith(endings)
        if opens_so or any(kind == "imperative" and at <= 1 for kind, at in find_cues(sentence)):
            kinds.add("order")
        if sentence.text.rstrip("*_ ").endswith(":"):  # "Rough estimates:" holds for the list under it
            frame = kinds & {"hedge", "general"}
        elif frame and (sentence.text[0].isalpha() and answer.text[start - 2 : start] == "\n\n"):
            frame = set()
        found.append(
            Statement(sentence, kinds | frame, figures[bisect_left(starts, start) : bisect_left(starts, end)])
        )
    return found
