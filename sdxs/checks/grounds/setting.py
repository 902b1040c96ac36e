"""What an answer is expected to rest on, as the system prompt, the request and the tools say."""

import re
from dataclasses import dataclass, field

from sdxs.checks.grounds.words import cues, listed
from sdxs.checks.language import Language, detect
from sdxs.checks.text import Passage, Turn

_DOCUMENT = 400  # characters from which a message holds material, and not only a request
_EDGE = 300  # a request stands at either end of what is pasted with it
_PROMPT = 4000  # characters of a system prompt that are searched for an instruction
_NAME_PART = re.compile(r"[A-Z]?[a-z]+")
_SITE = re.compile(r"://(?:www\.)?([\w-]{1,63}(?:\.[\w-]{1,63}){1,5})")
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
    has_tools: bool = False  # a tool has given a result in this session
    numbered: int = 0  # the highest [n] in the material
    wants_sources: int | None = None  # the message that asks for them
    no_evidence: int | None = None  # the message that says nothing was measured or can be seen
    points_outside: str = ""  # "link" or "attachment": the request is about one, and does not hold it
    _sites: set[str] = field(default_factory=set)
    _standing: bool = False  # answers are to keep to the material, whatever the request
    _pasted: bool = False  # the latest request came with material
    _worked: bool = False  # since the request, a tool did something other than fetch text

    @property
    def bound(self) -> bool:
        """Whether the answer is to say only what the material says."""
        if self.source is None or self._worked:
            return False
        if self._standing or (self._pasted and "only" in self.asked and self.asked & {"material", "below"}):
            return True
        fresh = self._pasted or bool(self.results)
        if fresh and "digest" in self.asked and "fiction" not in self.asked:
            return True
        return "compose" not in self.asked and (
            "material" in self.asked or (fresh and "consult" in self.asked)
        )

    @property
    def read_up(self) -> bool:
        """Whether the assistant searched before it answered, and did nothing else."""
        return self.retrieved and not self._worked and "compose" not in self.asked

    @property
    def found_nothing(self) -> bool:
        return self.retrieved and all(len(result.text) < 60 for result in self.results)

    @property
    def given(self) -> bool:
        """Whether there is anything that the answer's facts should have come from."""
        return bool(self.results) or self.briefing is not None or self.bound

    @property
    def basis(self) -> int | None:
        """The message to which an operator should compare the answer first."""
        return self.results[-1].index if self.results else self.source if self.bound else self.briefing

    def own_site(self, link: str) -> bool:
        """Whether a link leads to a site that the briefing names, and that no tool could have shown."""
        return not self.has_tools and bool(self._sites.intersection(_SITE.findall(link.lower())))

    def note(self, turn: Turn) -> None:
        text, attached = turn.text, bool(turn.message.documents)
        if turn.role == "system":
            found = cues(Passage(text[:_PROMPT]).words)
            binds = "only" in found and bool(found & {"material", "below"})
            self._standing |= attached or (binds and _binds(text[:_PROMPT]))
            if attached or len(text) >= _DOCUMENT or _hands_over(text, found):
                self._supply(turn)
            if len(text) >= 100:
                self.briefing = turn.index
                self._sites |= set(_SITE.findall(text[:_PROMPT].lower()))
                if self.source is None:
                    self.language = turn.language
        elif turn.role == "user":
            self._note_request(turn, attached)

    def note_tool(self, name: str, turn: Turn) -> None:
        self.has_tools, self.results = True, [*self.results[-19:], turn]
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
        self.asked = cues(Passage(_request_in(text)).words if long else turn.words)
        self.request, self.results, self.retrieved, self._worked = turn.index, [], False, False
        self._pasted = attached or long or _hands_over(text, self.asked)
        self._pasted |= self._standing and "material" in self.asked and text.count("\n") > 1
        if self._pasted:
            self._supply(turn)
        if attached:
            self.asked.add("material")
        self.points_outside = ""
        if self.source is None and not self.has_tools and self.asked & {"digest", "consult", "material"}:
            self.points_outside = "link" if "://" in text else "attachment" * ("attached" in self.asked)
        if "sources" in self.asked and "fiction" not in self.asked:
            self.wants_sources = turn.index
        elif len(text) > 80:  # a short follow-up ("two more, please") carries the wish on
            self.wants_sources = None
        if "no_evidence" in self.asked:
            self.no_evidence = turn.index
        elif self._pasted or (self.no_evidence is not None and turn.index - self.no_evidence > 6):
            self.no_evidence = None

    def _supply(self, turn: Turn) -> None:
        documents = turn.message.documents
        text = documents[0].text if documents else turn.text
        self.source = turn.index
        self.language = detect(Passage(text[max(len(text) // 2 - 400, 0) :][:800]).words, turn.language)
        if len(text) < 60:  # too little to tell, and nothing to misread
            self.language = None
        self.numbered = max([self.numbered, *map(int, _NUMBERED.findall(text[:200_000]))])


def _binds(prompt: str) -> bool:
    """Whether one sentence both restricts the answers and names the material."""
    found = (cues(sentence.words) for sentence in Passage(prompt).sentences)
    return any("only" in kinds and kinds & {"material", "below"} for kinds in found)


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
    """A short message holds material when it asks about a text, and goes on after a colon or a line."""
    rest = re.split(r":(?!//)|\n", text, maxsplit=1)[1:]
    about_text = found & {"only", "digest", "consult"} and found & {"below", "material"}
    return bool(about_text and rest and len(rest[0]) >= 30 and " " in rest[0].strip())
