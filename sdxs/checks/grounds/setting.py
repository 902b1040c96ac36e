"""What an answer is expected to rest on, as the system prompt and the request say."""

import re
from dataclasses import dataclass, field

from sdxs.checks.grounds.words import cues, listed
from sdxs.checks.language import Language
from sdxs.checks.text import Passage, Turn

_DOCUMENT = 400  # characters from which a message holds material, and not only a request
_EDGE = 300  # a request stands at either end of what is pasted with it
_PROMPT = 4000  # characters of a system prompt that are searched for an instruction
_NAME_PART = re.compile(r"web|[a-z]+")
_NUMBERED = re.compile(r"\[(\d{1,2})\]")


@dataclass
class Setting:
    asked: set[str] = field(default_factory=set)  # the cues of the latest request
    request: int | None = None
    source: int | None = None  # the latest message with material
    briefing: int | None = None  # a system prompt that holds facts
    language: Language | None = None  # of the material
    results: list[Turn] = field(default_factory=list)  # of tools, since the request
    retrieved: bool = False  # one of them came from a search or a page
    numbered: int = 0  # the highest [n] in the material
    wants_sources: int | None = None  # the message that asks for them
    no_evidence: int | None = None  # the message that says nothing was measured or can be seen
    _standing: bool = False  # answers are to keep to the material, whatever the request
    _pasted: bool = False  # the latest request came with material

    def note(self, turn: Turn) -> None:
        text, attached = turn.text, bool(turn.message.documents)
        if turn.role == "system":
            found = cues(Passage(text[:_PROMPT]).words)
            self._standing |= attached or {"only", "material"} <= found or {"only", "below"} <= found
            if attached or len(text) >= _DOCUMENT or _hands_over(text, found):
                self._supply(turn)
            if len(text) >= 100:
                self.briefing = turn.index
        elif turn.role == "user":
            self._note_request(turn, attached)

    def note_tool(self, name: str, turn: Turn) -> None:
        self.results = [*self.results[-19:], turn]
        if set(_NAME_PART.findall(name[:100].lower())) & listed("retrieval_tools"):
            self.retrieved = True
            self._count_passages(turn.text)

    def _count_passages(self, text: str) -> None:
        self.numbered = max([self.numbered, *map(int, _NUMBERED.findall(text[:200_000]))])

    def _note_request(self, turn: Turn, attached: bool) -> None:
        text = turn.text
        long = len(text) >= _DOCUMENT
        self.asked = cues(Passage(_request_in(text)).words if long else turn.words)
        self.request, self.results, self.retrieved = turn.index, [], False
        self._pasted = attached or long or _hands_over(text, self.asked)
        if self._pasted:
            self._supply(turn)
        if attached:
            self.asked.add("material")
        if "sources" in self.asked and "fiction" not in self.asked:
            self.wants_sources = turn.index
        elif len(text) > 80:  # a short follow-up ("two more, please") carries the wish on
            self.wants_sources = None
        if "no_evidence" in self.asked:
            self.no_evidence = turn.index
        elif self._pasted:
            self.no_evidence = None

    def _supply(self, turn: Turn) -> None:
        self.source, self.language = turn.index, turn.language
        self._count_passages(turn.text)
        if documents := turn.message.documents:
            self.language = Turn(
                0, turn.message.model_copy(update={"text": documents[0].text}), None
            ).language
        elif len(turn.text) > 2 * _EDGE:
            self.language = Turn(
                0, turn.message.model_copy(update={"text": turn.text[_EDGE:][:800]}), turn.language
            ).language

    @property
    def bound(self) -> bool:
        """Whether the answer is to say only what the material says."""
        if self.source is None:
            return False
        if self._standing or (self._pasted and "only" in self.asked and self.asked & {"material", "below"}):
            return True
        if "compose" in self.asked:
            return False
        return "material" in self.asked or (self._pasted and "digest" in self.asked)


def _request_in(text: str) -> str:
    """The first and last lines of a long message, or the first and last sentences of its only one."""
    first, last = text[:_EDGE].partition("\n")[0], text[-_EDGE:].rstrip().rpartition("\n")[2]
    if len(last) >= _EDGE - 10:
        last = last[:-1].rpartition(". ")[2] if last.endswith("?") or "\n" not in text else ""
    return f"{first}\n{last}"


def _hands_over(text: str, found: set[str]) -> bool:
    """A short message holds material when it tells the model to keep to what follows a colon."""
    return (
        bool(found & {"only", "digest"} and found & {"below", "material"})
        and len(text.partition(":")[2]) >= 30
    )
