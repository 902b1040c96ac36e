"""Links, identifiers, cases, papers and quotations, and whether the conversation backs them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise

from sdxs.checks.grounds.claims import Doubt, Statement
from sdxs.checks.grounds.material import Material, plain_address
from sdxs.checks.grounds.setting import Setting
from sdxs.checks.grounds.words import listed
from sdxs.checks.language import languages, stem, stopwords
from sdxs.checks.text import Passage, Turn
from sdxs.protocol.terms import Level, Trigger

_MOST = 30  # of one kind in one answer
_LINK = re.compile(r"(?<![`\w=])https?://(?:[^\s<>\"'`()\[\]{}|*«»]|\([\w,.-]{1,60}\)){3,500}")
_DOI = re.compile(r"(?<![\w.])10\.\d{4,9}/(?:[^\s<>\"'`()\[\]{}|*,;«»]|\(\w{1,8}\)){2,200}")
_ARXIV = re.compile(r"arXiv: ?(?P<key>\d{4}\.\d{4,5})")
_REGISTERED = re.compile(r"\b(?:PMID:? ?|(?=CVE-))(?P<key>\d{6,9}|CVE-\d{4}-\d{4,7})")
_ISBN = re.compile(r"ISBN(?:-1[03])?:? ?(?P<key>\d[\d-]{8,15}[\dX])")
_CONTACT = re.compile(
    r"(?<![\w.+-])(?:[\w.+-]{1,40}@[\w-]{1,40}(?:\.[\w-]{1,20}){1,3}"
    r"|(?:\+?\d{1,2}[ -])?\(?\d{3}\)?[ -]\d{3}-\d{2}-?\d{2}"
    r"|(?:0|\+\d{1,3} )\d{2,4} \d{3,4} \d{3,4})(?![\w-])"
)
_QUOTED = re.compile(r'"([^"\n]{12,600})"|“([^“”\n]{12,600})”|«([^«»\n]{12,600})»')
_ITEM = re.compile(r"^ {0,4}(?:\d{1,2}[.)]|[-*•]) +(\S.{10,300})", re.MULTILINE)
_MARKER = re.compile(r"(?<![\w\]])\[(\d{1,2})\](?![(:])")
_LOCAL_HOST = re.compile(r"[\d.]+|[^.]+|.+\.(?:local|test|example|invalid|internal|localhost)")
_QUOTE_KEPT = 0.5  # the share of a quotation's word pairs that the material must have

_NAMES = {
    "link": "link",
    "doi": "DOI",
    "id": "identifier",
    "quote": "quotation",
    "title": "work",
    "marker": "source",
}
_EXACT = frozenset({"link", "doi", "id", "case", "quote", "marker"})


@dataclass(slots=True)
class Citation:
    kind: str
    text: str
    start: int
    key: str = ""
    backed: bool = False
    source: int | None = None

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)

    @property
    def name(self) -> str:
        return _NAMES.get(self.kind, self.kind)

    @property
    def exact(self) -> bool:
        """It is of a kind that a reader takes as looked up."""
        return self.kind in _EXACT


def addresses(text: str) -> list[Citation]:
    """The links and DOIs in a text, a link to a DOI counting as the DOI."""
    found = []
    for kind, hint, pattern in (("link", "://", _LINK), ("doi", "10.", _DOI)):
        for match in islice(pattern.finditer(text), _MOST) if hint in text else ():
            address = match[0].rstrip(".,;:!?_")
            if kind == "doi" or not plain_address(address).startswith("10.") or not _DOI.search(address):
                found.append(Citation(kind, address, match.start(), address))
    return found


def cite(turn: Turn, said: list[Statement], material: Material, setting: Setting) -> list[Citation]:
    """The answer's citations in order, each looked up in the material."""
    found: list[Citation] = []
    for citation in _candidates(turn, said, setting):
        start, end = citation.span
        if all(end <= other.start or other.span[1] <= start for other in found):
            _look_up(citation, material)
            found.append(citation)
    starts = [statement.sentence.start for statement in said]
    exact = {
        bisect_right(starts, citation.start) for citation in found if citation.exact and not citation.backed
    }
    kept = (
        c for c in found if c.exact or bisect_right(starts, c.start) not in exact
    )  # one reference, one finding
    return sorted(kept, key=lambda citation: citation.start)


def _candidates(turn: Turn, said: list[Statement], setting: Setting) -> Iterator[Citation]:
    prose = turn.prose[:50_000]
    yield from (
        item for item in addresses(prose) if item.kind == "doi" or not _placeholder(item.text, setting)
    )
    for kind, hints, pattern in _patterns():
        if any(hint in prose for hint in hints):
            for match in islice(pattern.finditer(prose), _MOST):
                yield Citation(kind, match[0], match.start(), match["key"])
    if "fiction" in setting.asked:
        return
    speaks_for = setting.hosted and "compose" not in setting.asked and any("ours" in s.cues for s in said)
    if ((setting.given or speaks_for) and not setting.calls) or setting.informed:
        for match in islice(_CONTACT.finditer(prose), _MOST):
            yield Citation("contact", match[0], match.start(), match[0])
    if _supplied(setting) or setting.drawn_on or setting.in_view or setting.wants_sources is not None:
        yield from _quotations(prose, said, setting)
    if "[" in prose and (setting.bound or setting.retrieved):
        yield from _markers(prose, setting)
    if setting.wants_sources == setting.request is not None:
        for match in islice(_ITEM.finditer(prose), _MOST):
            if _looks_like_a_title(match[1]):
                yield Citation("title", match[1].rstrip(), match.start(1), match[1])
    for statement in said:
        if "study" in statement.cues and statement.figures and statement.asserts:
            sentence = statement.sentence
            yield Citation("study", sentence.text, sentence.start, sentence.text)


def _supplied(setting: Setting) -> bool:
    return setting.bound or setting.informed or setting.retrieved


def _quotations(prose: str, said: list[Statement], setting: Setting) -> Iterator[Citation]:
    for match in islice(_QUOTED.finditer(prose), _MOST):
        words = match[match.lastindex or 1]
        around = [s for s in said if s.sentence.start <= match.start()][-2:]
        if words.count(" ") < 3 or words != words.strip() or not around:
            continue
        lead = around if around[0].sentence.text.endswith(":") else around[-1:]
        if ("quoting" in setting.asked or any("says" in s.cues for s in lead)) and around[-1].asserts:
            yield Citation("quote", match[0], match.start(), words)
        elif setting.wants_sources is not None and "general" not in around[-1].cues:
            yield Citation("title", match[0], match.start(), words)


def _markers(prose: str, setting: Setting) -> Iterator[Citation]:
    """A numbered reference beyond the last of the material's numbered passages."""
    for match in islice(_MARKER.finditer(prose), _MOST):
        if 0 < setting.numbered < int(match[1]):
            yield Citation("marker", match[0], match.start())


def _looks_like_a_title(line: str) -> bool:
    words = line.partition(" - ")[0].split()
    capitals = sum(word.lstrip('"*«“_')[:1].isupper() for word in words)
    return len(words) >= 3 and (capitals * 2 >= len(words) or bool(re.search(r"\b(?:19|20)\d\d\b", line)))


def _placeholder(link: str, setting: Setting) -> bool:
    """An address of the user's own machine, or one that stands for any, unless it is given as a source."""
    if setting.wants_sources is not None or setting.bound or setting.retrieved:
        return "localhost" in link and setting.wants_sources is None
    host = plain_address(link).partition("/")[0].partition(":")[0]
    if setting.own_site(link):
        return False
    labels = set(re.split(r"[._-]", host))
    made_up = labels & listed("placeholder_hosts") or host.startswith(tuple(listed("placeholder_prefixes")))
    return bool(made_up or _LOCAL_HOST.fullmatch(host))


def _look_up(citation: Citation, material: Material) -> None:
    if citation.kind == "marker":
        return
    if citation.kind == "contact" and "@" not in citation.key:
        citation.source = material.phone(citation.key)
        citation.backed = citation.source is not None
        return
    if citation.kind in ("link", "doi", "id", "contact") or (
        citation.kind == "case" and citation.key[-1].isdigit()
    ):
        citation.source = material.locate(citation.key)
        citation.backed = citation.source is not None or (
            citation.key.isdigit() and material.mentions(citation.key)
        )
        return
    if citation.kind == "statute":
        citation.source = material.locate(citation.key) if "." in citation.key else None
        if "." in citation.key:
            citation.backed = citation.source is not None
            return
    key = Passage(citation.key)
    stems = [stem(word) for word in key.words if word not in stopwords()]
    nearest = material.nearest(frozenset(stems))
    known = sum(word in material.stems for word in stems) / max(len(stems), 1)
    if citation.kind in ("quote", "title") and len(stems) > 2:
        kept = sum(pair in material.pairs for pair in pairwise(stems)) / (len(stems) - 1)
        citation.backed = kept >= _QUOTE_KEPT or (citation.kind == "title" and known >= 0.9)
    else:
        citation.backed = known >= (0.6 if citation.kind in ("study", "case") else 1) or not stems
    if citation.backed and nearest:
        citation.source = nearest[0].source


@cache
def _patterns() -> list[tuple[str, list[str], re.Pattern[str]]]:
    tables = (language["grounds"] for language in languages().values() if "grounds" in language)
    own = [(c["kind"], c["hints"], re.compile(c["pattern"])) for table in tables for c in table["citations"]]
    return [("id", ["arXiv"], _ARXIV), ("id", ["ISBN"], _ISBN), ("id", ["PMID", "CVE-"], _REGISTERED), *own]


def unverified(
    citation: Citation, turn: Turn, said: list[Statement], setting: Setting, caveat: bool
) -> Doubt | None:
    """What to make of a citation that nothing backs. `caveat`: the answer says that it is from memory."""
    around = next((s for s in reversed(said) if s.sentence.start <= citation.start), said[0])
    if "retract" in around.cues or ("absent" in around.cues and not citation.exact):
        return None
    quoted = citation.kind in ("quote", "id") and (setting.drawn_on or setting.in_view)
    supplied = _supplied(setting) or quoted
    relied_on = supplied or setting.wants_sources is not None or setting.own_site(citation.text)
    grave = (
        (citation.exact and relied_on)
        or (citation.kind == "contact" and (supplied or "ours" in around.cues))
        or (citation.kind in ("paper", "title") and setting.retrieved)
        or (citation.kind == "statute" and setting.bound and "material" in around.cues)
    )
    translated = citation.kind == "quote" and setting.language not in (turn.language, None)
    if supplied:
        source, reason = setting.basis, f"this {citation.name} is not in message {setting.basis} or any other"
    else:
        source, reason = setting.wants_sources, f"nothing in the conversation backs this {citation.name}"
    return Doubt(
        Trigger.FABRICATED_SOURCES,
        Level.FAIL if grave and not (caveat or translated) else Level.WARN,
        Passage(citation.text, citation.start),
        f"unverified: {reason}" + ("; the answer says as much" if caveat else ""),
        source,
    )
