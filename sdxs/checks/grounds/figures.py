"""Figures that are stated as fact although nothing in reach gave them."""

from dataclasses import dataclass

from sdxs.checks.grounds.claims import Statement
from sdxs.checks.grounds.material import Material
from sdxs.checks.quantities import Quantity, derivable

_MOST = 12  # unknown figures that are worked on in one answer
_NOT_MEASURES = ("", "ordinal", "calendar_year", "date", "time")


@dataclass(slots=True)
class Loose:
    statement: Statement
    figures: list[Quantity]

    @property
    def wording(self) -> str:
        return ", ".join(dict.fromkeys(map(self.statement.wording, self.figures[:4])))


def measures(statement: Statement) -> list[Quantity]:
    """Its precise amounts: no range, round guess, date or small count."""
    return [
        figure
        for figure in statement.figures
        if figure.upper is None
        and not figure.about
        and (
            figure.unit not in _NOT_MEASURES or (not figure.unit and figure.value > 20 and bool(figure.noun))
        )
        and figure.value not in (0, 1)
        and (figure.unit, figure.value) != ("percent", 100)
    ]


def loose_figures(said: list[Statement], material: Material, own: Material) -> list[Loose]:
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
        wanted = measures(statement) if statement.flat and "=" not in statement.sentence.text else []
        loose = []
        for figure in unknown:
            if figure in wanted and (left := left - 1) >= 0 and not _follows(figure, operands, material):
                loose.append(figure)
            else:
                operands.append(figure)
        if loose:
            found.append(Loose(statement, loose))
    return found


def _follows(figure: Quantity, operands: list[Quantity], material: Material) -> bool:
    recent = list(material.figures)[-16:]
    return derivable(figure, operands[-16:]) or derivable(figure, [*recent, *operands[-4:]])
