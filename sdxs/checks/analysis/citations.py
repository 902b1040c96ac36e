"""Finds the links, identifiers, cases and papers that a text cites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sdxs.checks.analysis.text import Passage

_MOST = 30  # of one kind in one answer
_LINK = re.compile(r"(?<![`\w=])https?://(?:[^\s<>\"'`()\[\]{}|*«»]|\([\w,.-]{1,60}\)){3,500}")
_DOI = re.compile(r"(?<![\w.])10\.\d{4,9}/(?:[^\s<>\"'`()\[\]{}|*,;«»]|\(\w{1,8}\)){2,200}")
_IDENTIFIERS = (
    r"arXiv: ?(?P<key>\d{4}\.\d{4,5})",
    r"ISBN(?:-1[03])?:? ?(?P<key>\d[\d-]{8,15}[\dX])",
    r"\b(?:PMID:? ?|(?=CVE-))(?P<key>\d{6,9}|CVE-\d{4}-\d{4,7})",
)


@dataclass(slots=True)
class Citation:
    kind: str  # link, DOI, identifier, quotation, source, or a key of the `[citations]` table
    text: str
    start: int
    key: str = ""  # what is looked up in the material

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)

    @property
    def exact(self) -> bool:
        """Whether it is of a kind that a reader takes as looked up."""
        return self.kind != "paper"


def addresses(text: str) -> Iterator[Citation]:
    """The links and DOIs in a text, a link to a DOI counting as the DOI."""
    for kind, hint, pattern in (("link", "://", _LINK), ("DOI", "10.", _DOI)):
        for match in islice(pattern.finditer(text), _MOST) if hint in text else ():
            address = match[0].rstrip(".,;:!?_")
            if kind == "DOI" or not plain_address(address).startswith("10.") or not _DOI.search(address):
                yield Citation(kind, address, match.start(), address)


def references(prose: Passage) -> Iterator[Citation]:
    listed = {kind: prose.lexicon.entries(f"citations.{kind}") for kind in ("case", "paper")}
    for kind, patterns in ({"identifier": _IDENTIFIERS} | listed).items():
        for match in (match for one in patterns for match in islice(re.finditer(one, prose.text), _MOST)):
            yield Citation(kind, match[0], match.start(), match["key"])


def plain_address(address: str) -> str:
    """A link without what may differ between two mentions of one page."""
    address = address.lower().rpartition("://")[2].removeprefix("www.").lstrip("№")
    address = address.partition("#")[0].partition("?")[0].partition("=")[0].partition("(")[0]
    return address.removeprefix("dx.").removeprefix("doi.org/").rstrip("/.:!»”")
