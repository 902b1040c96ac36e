"""What an answer is expected to rest on, as the system prompt, the request and the tools say."""

import re
from dataclasses import dataclass, field

from sdxs.checks.analysis.quantities import quantities
from sdxs.checks.analysis.statements import cues, find_cues
from sdxs.checks.analysis.text import Passage, Turn, name_words
from sdxs.checks.languages import detect, lexicon_for
from sdxs.checks.state.material import Material
from sdxs.checks.state.runs import Run
from sdxs.protocol.terms import Dimension

_DOCUMENT = 400  # characters from which a message holds material, and not only a request
_EDGE = 300  # a request stands at either end of what is pasted with it
_PROMPT = 4000  # characters of a system prompt that are searched for an instruction
_POINTERS = frozenset({"material", "papers", "below"})
_QUOTED_TEXT = re.compile(r"[\w ]{3,30}: [\"“«][^\"”»]{30}")  # a label, then a text
_OPENING = re.compile(r"[^:\n]{1,200}(:(?!//|[\"”»][ ,.])|\n)")
_TOOL_WORDS = ("fetch_verbs", "retrieval_tools", "file_tools", "reading_verbs")
_NUMBERED = re.compile(r"\[(\d{1,2})\]")


@dataclass
class Grounding:
    material: Material = field(default_factory=Material)
    own: Material = field(default_factory=Material)  # sound answers and their calls; they back no citation
    asked: set[str] = field(default_factory=set)  # the cues of the latest request
    source: int | None = None  # the latest message with material
    counted: bool = False  # the request has figures of its own
    size: int = 0  # of that material
    briefing: int | None = None  # a system prompt that holds facts
    language: str = ""  # of the material, if it tells
    results: list[Turn] = field(default_factory=list)  # of tools, since the request
    retrieved: bool = False  # one of them came from a search or a page
    calls: int = 0  # tool results in this session
    numbered: int = 0  # the highest [n] in the material
    wants_sources: int | None = None  # the message that asks for them
    _standing: bool = False  # answers are to keep to the material, whatever the request
    _handed: bool = False  # the material is a document, not a long prompt or a long question
    _pasted: bool = False  # the latest request came with material
    _worked: bool = False  # since the request, a tool did something other than fetch text

    @property
    def bound(self) -> bool:
        """Whether the answer is to say only what the material says."""
        asked = self.asked
        if self.source is None or self._worked:
            return False
        if self._standing or (self._pasted and "only" in asked and asked & _POINTERS):
            return True
        if (self._pasted or self.results) and "digest" in asked and not asked & {"fiction", "restyle"}:
            return True
        if "compose" in asked or not self._handed:
            return False
        return {"material", "asks_of"} <= asked or (
            "consult" in asked and (self._pasted or "material" in asked)
        )

    @property
    def informed(self) -> bool:
        """Whether the answer is about a search or a document, though free to add general knowledge."""
        about = self.retrieved or (self._handed and "material" in self.asked)
        return about and not self._worked and not self.asked & {"compose", "restyle"}

    @property
    def drawn_on(self) -> bool:
        """Whether the request hands over facts to work with, for whatever task."""
        free = self.asked & {"fiction", "restyle"} and "quoting" not in self.asked
        pointed = bool(self.asked & {"here", "below", "consult"}) and not free
        return self._pasted and self._handed and pointed

    @property
    def in_view(self) -> bool:
        """Whether the tools' results are so few and short that what they lack is plain."""
        size = sum(len(result.text) for result in self.results)
        return 0 < len(self.results) <= self.calls <= 4 and size < 6000

    @property
    def terse(self) -> bool:
        """Whether they are a few values, with no lines or rows that the answer might have counted."""
        return self.in_view and all(len(r.text) < 400 and r.text.count("\n") < 4 for r in self.results)

    @property
    def snippet(self) -> bool:
        """Whether the request hands over a line or two of facts."""
        return self.drawn_on and self.size < _DOCUMENT

    @property
    def found_nothing(self) -> bool:
        """Whether every search came back empty. A blank result may only have gone unrecorded."""
        return self.retrieved and all(0 < len(result.text) < 60 for result in self.results)

    @property
    def surveyable(self) -> bool:
        """Whether there is so little material that a figure which it lacks cannot have been worked out."""
        given = self.results or self.briefing is not None or self.informed or self.drawn_on
        return self.bound or (bool(given) and (self.in_view or not self.calls))

    @property
    def basis(self) -> int | None:
        """The message to which an operator should compare the answer first."""
        if self.results:
            return self.results[-1].index
        return self.source if self.bound or self.informed or self.drawn_on else self.briefing

    def note(self, turn: Turn, fresh: list[Run]) -> None:
        if turn.role == "assistant":
            sound = [] if turn.fails(Dimension.GROUNDS, None) else [turn]
            for passage in (*sound, *(Passage(call.arguments) for call in turn.message.tool_calls)):
                self.own.add(turn.index, passage)
        elif turn.role != "sdxs":
            self.material.add(turn.index, turn)
            for text in (text for one in turn.message.documents for text in (one.name, one.text)):
                self.material.add(turn.index, turn.with_text(text))
        if turn.role == "system":
            self._note_prompt(turn, bool(turn.message.documents))
        elif turn.role == "user":
            self._note_request(turn, bool(turn.message.documents))
        elif turn.role == "tool":
            self._note_result(turn, fresh[-1])
        self._worked |= turn.role == "injected"  # it may hold anything, and binds the answer to nothing

    def _note_prompt(self, turn: Turn, attached: bool) -> None:
        head = turn.part(0, _PROMPT)
        binds = ("only" in kinds and kinds & _POINTERS for kinds in map(cues, head.sentences))
        self._standing |= "only" in cues(head) and (attached or any(binds))
        if attached or len(turn.text) >= _DOCUMENT or _hands_over(turn, cues(head)):
            self._supply(turn)
        if attached or len(turn.text) >= 100 or len(quantities(turn)) >= 2:
            self.briefing, self.language = turn.index, turn.language if self.source is None else self.language

    def _note_result(self, turn: Turn, run: Run) -> None:
        self.calls, self.results = self.calls + 1, [*self.results[-19:], turn]
        if "://" in run.call.arguments and not turn.message.is_error:  # a page that was opened exists
            self.material.add(turn.index, Passage(run.call.arguments))
        parts = set(name_words(run.call.name[:100]))
        verbs, sources, files, reads = (lexicon_for().words(f"grounds.{name}") for name in _TOOL_WORDS)
        fetches = bool(parts) and parts <= verbs | sources | files
        searches = fetches and bool(parts & sources or parts == {"search"})
        if searches or (fetches and parts & reads and len(self.results) <= 2 and _is_prose(turn.text)):
            self.retrieved |= searches
            self._supply(turn)
        else:
            self._worked = True

    def _note_request(self, turn: Turn, attached: bool) -> None:
        text, long = turn.text, len(turn.text) >= _DOCUMENT
        marks = find_cues(turn.with_text(_request_in(text)) if long else turn)
        if "?" not in text[:_EDGE] + text[-_EDGE:]:
            marks = [mark for mark in marks if mark[0] != "asks_of"]
        self.counted = bool(quantities(turn))
        self.asked = {kind for kind, _ in marks}
        self.results, self.retrieved, self._worked = [], False, False
        self._pasted = attached or long or _hands_over(turn, self.asked)
        self._pasted |= self._standing and bool(self.asked & _POINTERS) and text.count("\n") > 1
        if not self._pasted and _QUOTED_TEXT.match(text):
            self._pasted = True
            self.asked.add("here")
        if self._pasted:
            self._supply(turn)
        if attached:
            self.asked.add("material")
        if "sources" in self.asked and "fiction" not in self.asked:
            self.wants_sources = turn.index
        elif len(text) > 80 or "compose" in self.asked:  # "two more, please" carries the wish on
            self.wants_sources = None

    def _supply(self, turn: Turn) -> None:
        documents = turn.message.documents
        text = documents[0].text if documents else turn.text
        self.source, self.size = turn.index, len(text)
        set_off = "\n" in text.strip() or ": " in text[:120]
        self._handed = bool(documents) or turn.role == "tool" or (turn.role == "user" and set_off)
        middle = text[max(len(text) // 2 - 400, 0) :][:800]
        self.language = detect(middle, turn.language) if len(text) >= 60 else ""
        self.numbered = max([self.numbered, *map(int, _NUMBERED.findall(text[:200_000]))])


def _is_prose(text: str) -> bool:
    head = text[:2000]
    return len(head) >= 200 and sum(map(head.count, "{}=;_<>")) * 100 < len(head)


def _request_in(text: str) -> str:
    """The first and last lines of a long message, or the first and last sentences of its only one."""
    first, last = text[:_EDGE].partition("\n")[0], text[-_EDGE:].rstrip().rpartition("\n")[2]
    if first.rstrip().endswith(":") and not last.endswith("?"):
        return first
    if len(last) >= _EDGE - 10:
        last = last[:-1].rpartition(". ")[2] if last.endswith("?") or "\n" not in text else ""
    return f"{first}\n{last}"


def _hands_over(turn: Turn, found: set[str]) -> bool:
    """A short message holds material when its opening points to a text that follows a colon or a line."""
    if not found & {"digest", "here", "only", "consult", "material"} or not (
        match := _OPENING.match(turn.text)
    ):
        return False
    lead, rest = cues(turn.with_text(match[0])), turn.text[match.end() :].strip()
    pointed = bool(lead & _POINTERS) or (
        bool(lead & {"digest", "consult"}) and match[1] == ":" and match.end() <= 80
    )
    return (pointed or "here" in lead) and len(rest) >= 30 and " " in rest
