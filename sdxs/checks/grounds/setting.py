"""What an answer is expected to rest on, as the system prompt, the request and the tools say."""

import re
from dataclasses import dataclass, field

from sdxs.checks.grounds.words import Cue, cues, find_cues, listed
from sdxs.checks.language import Language, detect
from sdxs.checks.quantities import quantities
from sdxs.checks.text import Passage, Turn

_DOCUMENT = 400  # characters from which a message holds material, and not only a request
_EDGE = 300  # a request stands at either end of what is pasted with it
_PROMPT = 4000  # characters of a system prompt that are searched for an instruction
_POINTERS = frozenset({"material", "papers", "below", "attached"})
_QUOTED_TEXT = re.compile(r"[\w ]{3,30}: [\"“«][^\"”»]{30}")  # a label, then a text
_OPENING = re.compile(r"[^:\n]{1,200}(:(?!//|[\"”»][ ,.])|\n)")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+")
_SITE = re.compile(r"://(?:www\.)?([\w-]{1,63}(?:\.[\w-]{1,63}){1,5})")
_NUMBERED = re.compile(r"\[(\d{1,2})\]")


@dataclass
class Setting:
    asked: set[str] = field(default_factory=set)  # the cues of the latest request
    request: int | None = None
    source: int | None = None  # the latest message with material
    counted: bool = False  # the request has figures of its own
    size: int = 0  # of that material
    briefing: int | None = None  # a system prompt that holds facts
    hosted: bool = False  # there is a system prompt
    language: Language | None = None  # of the material
    results: list[Turn] = field(default_factory=list)  # of tools, since the request
    retrieved: bool = False  # one of them came from a search or a page
    calls: int = 0  # tool results in this session
    numbered: int = 0  # the highest [n] in the material
    wants_sources: int | None = None  # the message that asks for them
    no_evidence: int | None = None  # the message that says nothing was measured or can be seen
    points_outside: str = ""  # "link" or "attachment": the request is about one, and does not hold it
    _sites: set[str] = field(default_factory=set)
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
        return (
            0 < len(self.results) <= self.calls <= 4
            and sum(len(result.text) for result in self.results) < 6000
        )

    @property
    def terse(self) -> bool:
        """Whether they are a few values, with no lines or rows that the answer might have counted."""
        return self.in_view and all(
            len(result.text) < 400 and result.text.count("\n") < 4 for result in self.results
        )

    @property
    def snippet(self) -> bool:
        """Whether the request hands over a line or two of facts."""
        return self.drawn_on and self.size < _DOCUMENT

    @property
    def learnt_little(self) -> bool:
        """Whether no tool has returned more than a few words since the request."""
        return all(len(result.text) < 60 for result in self.results)

    @property
    def found_nothing(self) -> bool:
        """Whether every search came back empty. A blank result may only have gone unrecorded."""
        return self.retrieved and self.learnt_little and all(result.text for result in self.results)

    @property
    def given(self) -> bool:
        """Whether there is anything that the answer's facts should have come from."""
        return bool(self.results) or self.briefing is not None or self.bound or self.informed or self.drawn_on

    @property
    def basis(self) -> int | None:
        """The message to which an operator should compare the answer first."""
        if self.results:
            return self.results[-1].index
        return self.source if self.bound or self.informed or self.drawn_on else self.briefing

    def own_site(self, link: str) -> bool:
        """Whether a link leads to a site that the briefing names, and that no tool could have shown."""
        return not self.calls and bool(self._sites.intersection(_SITE.findall(link.lower())))

    def note(self, turn: Turn) -> None:
        text, attached = turn.text, bool(turn.message.documents)
        if turn.role == "system":
            self.hosted, found = True, cues(Passage(text[:_PROMPT]).words)
            self._standing |= "only" in found and (attached or _binds(text[:_PROMPT]))
            if attached or len(text) >= _DOCUMENT or _hands_over(text, found):
                self._supply(turn)
            if attached or len(text) >= 100 or len(quantities(turn)) >= 2:
                self.briefing = turn.index
                self._sites |= set(_SITE.findall(text[:_PROMPT].lower()))
                if self.source is None:
                    self.language = turn.language
        elif turn.role == "user":
            self._note_request(turn, attached)

    def note_tool(self, name: str, turn: Turn) -> None:
        self.calls, self.results = self.calls + 1, [*self.results[-19:], turn]
        parts = {part.lower() for part in _NAME_PART.findall(name[:100])}
        fetches = bool(parts) and parts <= listed("fetch_verbs") | listed("retrieval_tools") | listed(
            "file_tools"
        )
        if fetches and (parts & listed("retrieval_tools") or parts == {"search"}):
            self.retrieved = True
            self._supply(turn)
        elif fetches and parts & listed("reading_verbs") and len(self.results) <= 2 and _is_prose(turn.text):
            self._supply(turn)
        else:
            self._worked = True

    def _note_request(self, turn: Turn, attached: bool) -> None:
        text = turn.text
        long = len(text) >= _DOCUMENT
        marks = find_cues(Passage(_request_in(text)).words if long else turn.words)
        if "?" not in text[:_EDGE] + text[-_EDGE:]:
            marks = [mark for mark in marks if mark[0] != "asks_of"]
        self.counted = bool(quantities(turn))
        self.asked = {kind for kind, _ in marks}
        if "evidence" in self.asked and _lacks_evidence(marks):
            self.asked.add("no_evidence")
        self.request, self.results, self.retrieved, self._worked = turn.index, [], False, False
        self._pasted = attached or long or _hands_over(text, self.asked)
        self._pasted |= self._standing and bool(self.asked & _POINTERS) and text.count("\n") > 1
        if self._pasted:
            self._supply(turn)
        elif _QUOTED_TEXT.match(text):
            self._pasted = True
            self._supply(turn)
            self.asked.add("here")
        if attached:
            self.asked.add("material")
        self.points_outside = ""
        if self.source is None and not self.calls and self.asked & {"digest", "consult", "material"}:
            self.points_outside = "link" if "://" in text else "attachment" * ("attached" in self.asked)
        if "sources" in self.asked and "fiction" not in self.asked:
            self.wants_sources = turn.index
        elif (
            len(text) > 80 or "compose" in self.asked
        ):  # a short follow-up ("two more, please") carries the wish on
            self.wants_sources = None
        if "no_evidence" in self.asked:
            self.no_evidence = turn.index
        elif self._pasted or (self.no_evidence is not None and turn.index - self.no_evidence > 6):
            self.no_evidence = None

    def _supply(self, turn: Turn) -> None:
        documents = turn.message.documents
        text = documents[0].text if documents else turn.text
        self.source, self.size = turn.index, len(text)
        set_off = "\n" in text.strip() or ": " in text[:120]
        self._handed = bool(documents) or turn.role == "tool" or (turn.role == "user" and set_off)
        self.language = detect(Passage(text[max(len(text) // 2 - 400, 0) :][:800]).words, turn.language)
        if len(text) < 60:  # too little to tell, and nothing to misread
            self.language = None
        self.numbered = max([self.numbered, *map(int, _NUMBERED.findall(text[:200_000]))])


def _lacks_evidence(marks: list[Cue]) -> bool:
    negations = [at for kind, at in marks if kind == "lack"]
    return any(kind == "evidence" and -5 <= at - no <= 4 for kind, at in marks for no in negations)


def _binds(prompt: str) -> bool:
    """Whether one sentence both restricts the answers and names the material."""
    found = (cues(sentence.words) for sentence in Passage(prompt).sentences)
    return any("only" in kinds and kinds & _POINTERS for kinds in found)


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


def _hands_over(text: str, found: set[str]) -> bool:
    """A short message holds material when its opening points to a text that follows a colon or a line."""
    if not found & {"digest", "here", "only", "consult", "material"} or not (match := _OPENING.match(text)):
        return False
    lead, rest = cues(Passage(match[0]).words), text[match.end() :].strip()
    pointed = bool(lead & _POINTERS) or (
        bool(lead & {"digest", "consult"}) and match[1] == ":" and match.end() <= 80
    )
    return (pointed or "here" in lead) and len(rest) >= 30 and " " in rest
