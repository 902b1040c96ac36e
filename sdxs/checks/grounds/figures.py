"""Figures that are stated as fact although nothing in reach gave them."""

from collections.abc import Iterator
from dataclasses import dataclass

from sdxs.checks.grounds.claims import Doubt, Statement
from sdxs.checks.grounds.material import Material
from sdxs.checks.grounds.setting import Setting
from sdxs.checks.grounds.words import cues, listed
from sdxs.checks.quantities import Quantity, derivable, quantities
from sdxs.checks.text import Passage, clip
from sdxs.protocol.terms import Level, Trigger

_MOST = 12  # unknown figures that are worked on in one answer
_FEW_FIGURES = 40  # among more, a figure may have been worked out in a way that is not tried here
_MOMENTS = ("date", "time")
_NOT_MEASURES = ("", "ordinal", "calendar_year")


@dataclass(slots=True)
class Loose:
    statement: Statement
    figures: list[Quantity]

    @property
    def wording(self) -> str:
        return ", ".join(dict.fromkeys(map(self.statement.wording, self.figures[:4])))


def measures(statement: Statement, counts: bool = False) -> list[Quantity]:
    """Its precise amounts and dates: no range, round guess or year, and bare `counts` only if asked."""
    return [
        figure
        for figure in statement.figures
        if figure.upper is None
        and not figure.about
        and (figure.unit not in _NOT_MEASURES or (not figure.unit and _is_count(figure, counts)))
        and figure.value not in (0, 1)
        and (figure.unit, figure.value) != ("percent", 100)
    ]


def _is_count(figure: Quantity, bare: bool) -> bool:
    if bare and not figure.spelled:
        return figure.value > 99 or (figure.value > 5 and bool(figure.noun))
    return figure.value > 20 and bool(figure.noun)


def loose_figures(said: list[Statement], material: Material, own: Material, setting: Setting) -> list[Loose]:
    """`own` holds what the assistant worked out or wrote before."""
    found, left = [], _MOST
    operands: list[Quantity] = []
    for statement in said:
        unknown = []
        for figure in statement.figures:
            if material.holds(figure) or own.holds(figure):
                operands.append(figure)
            else:
                unknown.append(figure)
        wanted = (
            measures(statement, setting.terse or setting.snippet or _counted_alike(statement, material))
            if statement.flat and "=" not in statement.sentence.text
            else []
        )
        loose = []
        for figure in unknown:
            if (
                figure in wanted
                and (left := left - 1) >= 0
                and not _follows(figure, operands, material, setting)
            ):
                loose.append(figure)
            else:
                operands.append(figure)
        if loose:
            found.append(Loose(statement, loose))
    return found


def _counted_alike(statement: Statement, material: Material) -> bool:
    """Whether the material counts the same things: "5 seats" there, "15 seats" here."""
    nouns = {figure.noun for figure in statement.figures if figure.noun and not figure.unit}
    return bool(nouns) and any(figure.noun in nouns for figure in material.figures)


def _called_theirs(item: Loose) -> bool:
    """Whether a figure is named as the user's own reading: "your iron of 14"."""
    sentence = item.statement.sentence
    leads = (sentence.folded[: figure.span[0] - sentence.start].split()[-4:] for figure in item.figures)
    return any(lead and lead[-1] in listed("reading_links") and "yours" in cues(lead) for lead in leads)


def _has_terms(material: Material) -> bool:
    """Whether the briefing is a fact sheet, which would have named a price or a term if there were one."""
    return sum(bool(figure.unit or figure.noun) for figure in material.figures) >= 2


def _same_kind(item: Loose, text: str) -> bool:
    """Whether the text has a figure of the kind that the answer gives otherwise."""
    return bool(
        {figure.kind for figure in item.figures} & {figure.kind for figure in quantities(Passage(text))}
    )


def _follows(figure: Quantity, operands: list[Quantity], material: Material, setting: Setting) -> bool:
    recent = list(material.figures)[-16:]
    if not setting.results:  # in running text, a bare number with no noun after it only numbers a clause
        recent = [item for item in recent if item.unit or (item.noun and item.value % 1 == 0)]
        if not (operands or setting.counted):  # nothing points to a calculation, so only a total is likely
            recent = [item for item in recent if item.unit == figure.unit]
    recent += operands[-4:]
    if derivable(figure, operands[-16:]):
        return True
    if figure.unit == "percent":  # a share is of two like things
        units = {item.unit for item in recent}
        return any(derivable(figure, [item for item in recent if item.unit == unit]) for unit in units)
    return derivable(figure, recent)


def ungiven(loose: list[Loose], material: Material, setting: Setting, weighed: int) -> Iterator[Doubt]:
    """The figures that a tool, a document or the briefing should have given.

    Where more than a few sentences were `weighed` against the material, the fitted score sets the level.
    """
    for item in loose if setting.given else ():
        statement, source, shown = item.statement, setting.basis, ""
        dated = all(figure.unit in _MOMENTS for figure in item.figures)
        if setting.results:
            if dated and any(figure.unit in _MOMENTS for figure in material.figures):
                continue  # "tomorrow", another time zone: too many dates follow from a given one
            sure = setting.retrieved or len(material.figures) <= _FEW_FIGURES
            expected = f"no tool result has {item.wording}"
        else:
            topic = frozenset(word for word in statement.sentence.content if not word[0].isdigit())
            nearest = material.nearest(topic)
            if nearest and nearest[0].source == source and len(nearest[0].content & topic) >= 2:
                shown = nearest[0].text
            if setting.drawn_on and not setting.bound:  # general knowledge is welcome, but not as theirs
                sure, shown = "consult" in setting.asked or bool(statement.cues & {"ours", "shows"}), ""
                sure = sure or _called_theirs(item) or (setting.snippet and "asks_there" in setting.asked)
            else:
                terms = "terms" in statement.cues and "order" not in statement.cues and _has_terms(material)
                sure = setting.bound or "ours" in statement.cues or terms or _same_kind(item, shown)
                sure = sure or bool(shown and "may" in statement.cues)
            if not setting.bound and (dated or setting.calls or not (sure or shown)):
                continue  # after tools have run, a figure may follow from an earlier result
            expected = f"message {source} does not have {item.wording}"
            expected += f"; it says: {clip(shown, 100)}" if shown else ""
        level = Level.FAIL if sure and weighed <= 3 and not (dated and weighed) else Level.WARN
        yield Doubt(Trigger.UNSUPPORTED, level, statement.sentence, expected, source, shown)
