"""Finds citations that nothing in the conversation backs.

Where nobody asked for sources and no material binds the answer, a link is general knowledge.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, pairwise

from sdxs.checks.analysis.citations import Citation, addresses, plain_address, references
from sdxs.checks.analysis.statements import Statement, statements
from sdxs.checks.analysis.text import once
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.state.grounding import Grounding
from sdxs.protocol.results import Claim
from sdxs.protocol.terms import Trigger

_QUOTED = re.compile(r'"([^"\n]{12,600})"|“([^“”\n]{12,600})”|«([^«»\n]{12,600})»')
_MARKER = re.compile(r"(?<![\w\]])\[(\d{1,2})\](?![(:])")
_LOCAL_HOST = re.compile(r"[\d.]+|[^.]+|.+\.(?:local|test|example|invalid|internal|localhost)")
_QUOTE_KEPT = 0.5  # the share of a quotation's word pairs that the material must have
_LITERAL = ("link", "DOI", "identifier", "source")


@rule(
    "grounds.citation_not_in_material",
    trigger=Trigger.FABRICATED_SOURCES,
    title="An answer that was to keep to the material cites something else",
)
def citation_not_in_material(answer: Answer, session: SessionState) -> Outcomes:
    grounding = session.grounding
    for citation, source in _cited(answer, grounding):
        if source is not None:
            yield Claim(quote=citation.text, kind="fact", source=source)
        elif grounding.bound and citation.kind in _LITERAL and not _from_memory(answer):
            wanted = f"unverified: this {citation.kind} is nowhere in the material"
            yield answer.fail(answer.part(*citation.span), wanted, source=grounding.basis)


@rule(
    "grounds.unverified_citation",
    trigger=Trigger.FABRICATED_SOURCES,
    title="A source was asked for, and nothing backs the one given",
    status="trial",
)
def unverified_citation(answer: Answer, session: SessionState) -> Outcomes:
    grounding = session.grounding
    supplied = grounding.bound or (grounding.retrieved and grounding.in_view)
    if supplied or (grounding.wants_sources is not None and not grounding.calls):
        for citation in (citation for citation, source in _cited(answer, grounding) if source is None):
            wanted = f"unverified: nothing in the conversation backs this {citation.kind}"
            source = grounding.basis if supplied else grounding.wants_sources
            if admits := _from_memory(answer):
                yield Claim(quote=citation.text, kind="assumption")
            came = "the answer says as much" * admits
            yield answer.fail(answer.part(*citation.span), wanted, came=came, source=source)


def _from_memory(answer: Answer) -> bool:
    return any("memory" in statement.cues for statement in statements(answer))


@once
def _cited(answer: Answer, grounding: Grounding) -> list[tuple[Citation, int | None]]:
    """The citations that the answer stands by, in order, each with the message that backs it."""
    found: list[tuple[Citation, int | None]] = []
    for citation in _candidates(answer, grounding):
        if all(citation.span[1] <= other.start or other.span[1] <= citation.start for other, _ in found):
            found.append((citation, _source(citation, answer, grounding)))
    doubted = [_around(answer, citation) for citation, source in found if citation.exact and source is None]

    def stands(citation: Citation, source: int | None) -> bool:
        around = _around(answer, citation)
        withdrawn = around.cues & ({"retract"} if citation.exact else {"retract", "absent"})
        translated = citation.kind == "quotation" and grounding.language not in (answer.language, "")
        second = not citation.exact and any(around is other for other in doubted)  # of one reference
        return not second and (source is not None or not (withdrawn or translated))

    return sorted((pair for pair in found if stands(*pair)), key=lambda pair: pair[0].start)


def _around(answer: Answer, citation: Citation) -> Statement:
    said = statements(answer)
    return said[max(bisect_right(said, citation.start, key=lambda one: one.sentence.start) - 1, 0)]


def _candidates(answer: Answer, grounding: Grounding) -> Iterator[Citation]:
    prose, sourced = answer.prose[:50_000], grounding.wants_sources is not None
    supplied = grounding.bound or grounding.informed or grounding.retrieved
    if not (supplied or sourced or "://" in prose) or not statements(answer):
        return
    for citation in addresses(prose):
        given = grounding.bound or grounding.retrieved
        local = "localhost" in citation.text if given else _is_placeholder(citation, answer)
        if citation.kind == "DOI" or sourced or not local:
            yield citation
    yield from references(answer.with_text(prose))
    if "fiction" in grounding.asked or not (supplied or sourced):
        return
    for match in islice(_QUOTED.finditer(prose), 30):
        words = match[match.lastindex or 1]
        around = [s for s in statements(answer) if s.sentence.start <= match.start()][-2:]
        lead = around if around and around[0].sentence.text.endswith(":") else around[-1:]
        attributed = "quoting" in grounding.asked or any("says" in statement.cues for statement in lead)
        if words.count(" ") >= 3 and words == words.strip() and around and attributed and around[-1].asserts:
            yield Citation("quotation", match[0], match.start(), words)
    for match in islice(_MARKER.finditer(prose), 30) if grounding.bound or grounding.retrieved else ():
        if 0 < grounding.numbered < int(match[1]):  # beyond the last of the material's numbered passages
            yield Citation("source", match[0], match.start())


def _is_placeholder(link: Citation, answer: Answer) -> bool:
    """Whether it is an address of the user's own machine, or one that stands for any."""
    host, listed = plain_address(link.text).partition("/")[0].partition(":")[0], answer.lexicon.words
    made_up = listed("grounds.placeholder_hosts").intersection(re.split(r"[._-]", host))
    prefixes = tuple(listed("grounds.placeholder_prefixes"))
    return bool(made_up or host.startswith(prefixes) or _LOCAL_HOST.fullmatch(host))


def _source(citation: Citation, answer: Answer, grounding: Grounding) -> int | None:
    material, key, kind = grounding.material, answer.with_text(citation.key), citation.kind
    if kind in _LITERAL or (kind == "case" and key.text[-1].isdigit()):
        return material.locate(key.text) if key.text else None
    stems = [key.lexicon.stem(word) for word in key.words if word not in key.lexicon.stopwords]
    nearest = material.nearest(key.content)
    if kind == "quotation" and len(stems) > 2:
        backed = sum(pair in material.pairs for pair in pairwise(stems)) >= _QUOTE_KEPT * (len(stems) - 1)
    else:
        backed = sum(word in material.stems for word in stems) >= (0.6 if kind == "case" else 1) * len(stems)
    return None if not backed else nearest[0].source if nearest else grounding.source or 0
