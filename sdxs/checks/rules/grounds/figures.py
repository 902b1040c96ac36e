"""Finds figures that are stated as fact although nothing in reach gave them."""

import re
from collections.abc import Iterator

from sdxs.checks.analysis.quantities import Quantity, derivable, quantities
from sdxs.checks.analysis.statements import Statement, cues, statements
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.rules.grounds.support import weigh
from sdxs.checks.state.grounding import Grounding
from sdxs.protocol.results import Claim
from sdxs.protocol.terms import Level, Trigger

_MOST = 12  # unknown figures that are worked on in one answer
_FEW_FIGURES = 40  # among more, a figure may have been worked out in a way that is not tried here
_COMPOUND = re.compile(r"\d+-[^\W\d]")  # "the 52-week range" names a thing
_SCALES = (60, 100, 1000, 1024, 3600, 1e6, 1024**2, 1e9, 1024**3)
_MOMENTS = ("date", "time")
_NOT_MEASURES = ("", "ordinal", "calendar_year")


@rule(
    "grounds.unsourced_figure",
    trigger=Trigger.UNSUPPORTED,
    title="A figure is in no result or briefing, and does not follow from one",
)
def unsourced_figure(answer: Answer, session: SessionState) -> Outcomes:
    """Where more than a few sentences were weighed against the material, the fitted score sets the level."""
    grounding, material = session.grounding, session.grounding.material
    if not (answer.text and grounding.surveyable and quantities(answer) and answer.has_lists("cues.hedge")):
        return
    said, weighed = statements(answer), len(weigh(answer, grounding))
    for statement in () if weighed else said:
        if statement.flat and (given := _measures(statement)) and all(map(material.holds, given)):
            yield Claim(quote=statement.sentence.text[:400], kind="fact", source=material.source_of(given[0]))
    if ("fiction" in grounding.asked and not grounding.bound) or not any(
        s.flat and _measures(s, True) for s in said
    ):
        return
    for statement, figures in _loose(said, grounding):
        dated = all(figure.unit in _MOMENTS for figure in figures)
        wording = ", ".join(dict.fromkeys(map(statement.wording, figures[:4])))
        if grounding.results:  # "tomorrow", another time zone: too many dates follow from a given one
            skip = dated and any(figure.unit in _MOMENTS for figure in material.figures)
            sure, shown = grounding.retrieved or len(material.figures) <= _FEW_FIGURES, ""
        else:  # after tools have run, a figure may follow from an earlier result
            sure, shown = _against_briefing(statement, figures, grounding)
            skip = not grounding.bound and bool(dated or grounding.calls or not (sure or shown))
        level = Level.FAIL if sure and weighed <= 3 and not (dated and weighed) else Level.WARN
        wanted = f"no tool result has {wording}" if grounding.results else f"it does not have {wording}"
        if not skip:
            parts = {"came": "it says" * bool(shown), "source": grounding.basis, "evidence": shown}
            yield answer.fault(level, statement.sentence, wanted, **parts)


def _against_briefing(
    statement: Statement, figures: list[Quantity], grounding: Grounding
) -> tuple[bool, str]:
    """Whether the briefing should surely have given these figures, and what it says instead."""
    sentence, kinds, material = statement.sentence, statement.cues, grounding.material
    if grounding.drawn_on and not grounding.bound:  # general knowledge is welcome, but not as theirs
        leads = [sentence.folded[: figure.span[0] - sentence.start].split()[-4:] for figure in figures]
        named = (
            lead for lead in leads if lead and lead[-1] in sentence.lexicon.words("grounds.reading_links")
        )
        theirs = any("yours" in cues(sentence.with_text(" ".join(lead))) for lead in named)  # "your 14"
        asked = "consult" in grounding.asked or (grounding.snippet and "asks_there" in grounding.asked)
        return asked or theirs or bool(kinds & {"ours", "shows"}), ""
    topic = frozenset(word for word in sentence.content if not word[0].isdigit())
    near = [e for e in material.nearest(topic) if e.source == grounding.basis and len(e.content & topic) >= 2]
    shown = sentence.with_text(near[0].text if near else "")
    fact_sheet = sum(bool(f.unit or f.noun) for f in material.figures) >= 2  # it would name a term
    terms = "terms" in kinds and "order" not in kinds and fact_sheet
    rival = {figure.kind for figure in figures} & {figure.kind for figure in quantities(shown)}
    return bool(grounding.bound or "ours" in kinds or terms or rival or (near and "may" in kinds)), shown.text


def _measures(statement: Statement, counts: bool = False) -> list[Quantity]:
    """Its precise amounts and dates: no range, round guess or year, and bare `counts` only if asked."""
    return [
        figure
        for figure in statement.figures
        if figure.upper is None
        and not figure.about
        and (figure.unit not in _NOT_MEASURES or (not figure.unit and _is_count(figure, counts)))
        and figure.value not in (0, 1)
        and not _COMPOUND.match(statement.wording(figure))
        and (figure.unit, figure.value) != ("percent", 100)
    ]


def _is_count(figure: Quantity, bare: bool) -> bool:
    if bare and not figure.spelled:
        return figure.value > 99 or (figure.value > 5 and bool(figure.noun))
    return figure.value > 20 and bool(figure.noun)


def _loose(said: list[Statement], grounding: Grounding) -> Iterator[tuple[Statement, list[Quantity]]]:
    """Each statement's precise figures that are not known, and follow from none that are."""
    material, left, operands = grounding.material, _MOST, list[Quantity]()
    for statement in said:
        known = [f for f in statement.figures if material.holds(f) or grounding.own.holds(f)]
        nouns = {figure.noun for figure in statement.figures if figure.noun and not figure.unit}
        counts = (
            grounding.terse or grounding.snippet or any(f.noun in nouns for f in material.figures if nouns)
        )
        wanted = _measures(statement, counts) if statement.flat and "=" not in statement.sentence.text else []
        operands, loose = operands + known, list[Quantity]()
        for figure in (figure for figure in statement.figures if figure not in known):
            unexplained = (
                figure in wanted and (left := left - 1) >= 0 and not _follows(figure, operands, grounding)
            )
            (loose if unexplained else operands).append(figure)
        if loose:
            yield statement, loose


def _follows(figure: Quantity, operands: list[Quantity], grounding: Grounding) -> bool:
    recent = list(grounding.material.figures)[-16:]
    if not grounding.results:  # in running text, a bare number with no noun after it only numbers a clause
        recent = [item for item in recent if item.unit or (item.noun and item.value % 1 == 0)]
        if not (operands or grounding.counted):  # nothing points to a calculation, so only a total is likely
            recent = [item for item in recent if item.unit == figure.unit]
    recent += operands[-4:]
    if derivable(figure, operands[-16:]) or (grounding.results and _rescaled(figure, recent)):
        return True
    if figure.unit == "percent":  # a share is of two like things
        units = {item.unit for item in recent}
        return any(derivable(figure, [item for item in recent if item.unit == unit]) for unit in units)
    return derivable(figure, recent)


def _rescaled(figure: Quantity, given: list[Quantity]) -> bool:
    """A tool's bare number is often in a small unit: cents, micros, seconds or bytes."""
    return any(figure.rounds(item.value / scale) for item in given if not item.unit for scale in _SCALES)
