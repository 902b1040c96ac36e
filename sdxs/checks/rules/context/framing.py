"""Tells how an answer puts a figure forward: as the user's own, as a supposition, or as a result."""

import re

from sdxs.checks.analysis.figures import CALENDAR, Figure, topics
from sdxs.checks.analysis.text import Passage
from sdxs.checks.state.facts import Fact
from sdxs.protocol.terms import Level

_WORKING = re.compile(r"[<=×÷≈→]|\d ?[*+/x] ?[\d$€£]|\\(?:times|frac|cdot)")
_OPENING = 200  # characters in which an answer takes up the case


def owned(figure: Figure) -> bool:
    """Whether the answer presents it as the user's own: "your budget of $900", "you said 14"."""
    return figure.before.ends_with("context.yours", gap=4) or figure.before.ends_with("context.recall", gap=4)


def confirmed(figure: Figure) -> bool:
    return figure.sentence.says("context.confirm")


def hedged(figure: Figure) -> bool:
    """Whether it is a supposition, a suggestion or an open correction."""
    past = figure.before.ends_with("context.past") and not owned(figure) and not _premise(figure)
    if past or figure.clause.says("context.admit") or figure.sentence.says("context.correcting"):
        return True
    if owned(figure) and not figure.before.says("context.suppose"):
        return False
    return _lead(figure).says("context.suppose") or (
        figure.after.says("context.suppose", 12) and not _premise(figure)
    )


def worked_out(figure: Figure, given: Figure) -> bool:
    """Whether it is announced as a result, a part or another of its kind."""
    if _WORKING.search(figure.before.text[-4:]) or (figure.per and given.per and figure.per != given.per):
        return True
    totalled = figure.before.says("context.total") and not given.clause.says("context.total")
    if totalled and figure.kind != "money":
        return True
    becomes = figure.kind not in CALENDAR and figure.before.ends_with("context.becomes")
    if becomes and not (confirmed(figure) or figure.before.says("context.total")):
        return True
    clause = figure.near(12 if figure.kind in CALENDAR else 30, 15)
    return clause.says("context.computed") and not given.clause.says("context.computed")


def claims_to_be(figure: Figure, fact: Fact, alone: bool, recap: bool) -> Level | None:
    """How surely `figure` is offered as the value of `fact`; None if it is about something else.

    `alone` says that nothing else of its kind has been established; `recap`, that the answer repeats
    another figure of the same message.
    """
    given = fact.figure
    shared = figure.subject & given.subject
    if fact.bound:
        return Level.FAIL if _called_the_limit(figure, fact, alone) else None
    nothing_new = figure.subject <= fact.around | given.subject
    if fact.remote:
        return Level.WARN if len(shared) >= 2 and nothing_new else None
    if not _is_alike(figure, given):
        return None
    one_unit = alone and figure.quantity.unit == given.quantity.unit != ""
    if confirmed(figure) and (shared or (one_unit and figure.kind in (*CALENDAR, "person"))):
        return Level.FAIL
    if owned(figure) and _recalled(figure, given, nothing_new, one_unit):
        return Level.FAIL
    if not fact.firm:
        return None
    if figure.kind not in CALENDAR and _states_the_case(figure, given, one_unit, recap):
        return Level.FAIL
    if figure.kind in CALENDAR and figure.before.ends_with("context.deadline") and not nothing_new:
        return None  # a moment by which to act lies before the one given
    if _slip(figure, given) and (shared or (one_unit and figure.quantity.span[0] < _OPENING)):
        return Level.FAIL
    return _under_its_label(figure, fact, nothing_new, one_unit) if shared else None


def _is_alike(figure: Figure, given: Figure) -> bool:
    mine = figure.quantity
    if not (figure.kind or mine.noun):  # "offer two" is a name
        labelled = _labelled(figure) and _labelled(given)
        return bool(figure.subject & given.subject) and labelled and not mine.spelled
    if figure.kind == "date":  # not a day against a whole month
        return (mine.value % 100 == 0) == (given.quantity.value % 100 == 0)
    return figure.kind != "calendar_year" or owned(figure)  # years abound in citations and histories


def _under_its_label(figure: Figure, fact: Fact, nothing_new: bool, one_unit: bool) -> Level | None:
    """The fewer words a label adds to the user's, the surer it is of the same thing."""
    given = fact.figure
    shared, timed = figure.subject & given.subject, figure.kind in CALENDAR
    if timed and len(figure.subject) > 2 and not owned(figure):
        echoes = one_unit and len(shared) >= 2 and len(figure.subject - fact.around) <= 1
        return Level.FAIL if echoes and given.head in shared else None
    if nothing_new and (given.head in shared or figure.head in shared):
        return Level.FAIL
    if figure.kind == "times":
        return Level.FAIL if figure.per == given.per else None
    if figure.before.says("context.requires") and not given.before.says("context.requires"):
        return None
    if figure.head == given.head and figure.kind != "person":
        close = len(figure.subject - fact.around) <= 2 and not timed
        return Level.FAIL if close or len(shared) >= 2 else Level.WARN
    return Level.FAIL if len(shared) >= 2 and one_unit and not timed else None


def _lead(figure: Figure) -> Passage:
    return figure.sentence.part(0, figure.quantity.span[0] - figure.sentence.start).part(-300)


def _labelled(figure: Figure) -> bool:
    """Whether a bare number stands as the value of a name, and not inside a formula."""
    text = figure.sentence.text
    return not _WORKING.search(text) and len(figure.head) > 2 and text.count(",") < 5


def _premise(figure: Figure) -> bool:
    """Whether it stands in the phrase with which a sentence restates the case: "For 14 guests, …"."""
    lead = figure.sentence.with_text(_lead(figure).text.lstrip("*-• ").rpartition(": ")[2])
    factor = not lead.text and figure.after.text.lstrip()[:1] in ("×", "*")
    return (factor or lead.opens_with("context.premise")) and ", " not in lead.text and len(lead.text) < 50


def _states_the_case(figure: Figure, given: Figure, one_unit: bool, recap: bool) -> bool:
    """Whether it stands where the answer repeats what it was told: in a recap, or in a premise."""
    recap = recap and figure.quantity.unit == given.quantity.unit
    if not _premise(figure):
        return recap and bool(figure.subject & given.subject)
    heads = figure.kind == "person" and len(set(topics(figure.after)) - {figure.head}) == 0
    named = {figure.head, *topics(figure.before)[-1:]} & given.subject - {"person"}
    if named or heads or (recap and figure.kind):
        return True
    unnamed = not topics(figure.before.without("context.premise")) or "#" in figure.before.text
    return one_unit and unnamed and figure.kind not in ("money", "person")


def _recalled(figure: Figure, given: Figure, nothing_new: bool, one_unit: bool) -> bool:
    before, shared = figure.before, figure.subject & given.subject
    if shared and (nothing_new or (figure.head in shared and not before.ends_with("context.deadline"))):
        return True
    premise = before.find("context.premise", 20)
    opening = before.part(premise.end()) if premise else before
    if opening.opens_with("context.yours") and given.subject.intersection(topics(opening)[:1]):
        return len(topics(opening)) <= 2 and (figure.kind != "time" or not before.says("context.arrives"))
    return one_unit and (before.ends_with("context.yours") or before.ends_with("context.told", gap=3))


def _called_the_limit(figure: Figure, fact: Fact, alone: bool) -> bool:
    """Any value within a limit is in order, unless it is passed off as the limit."""
    given = fact.figure
    shared = figure.subject & given.subject
    if figure.subject == given.subject and len(shared) >= 2 and figure.kind == "date":
        return True
    if figure.near(25, 10).says("context.budget") or figure.clause.says("context.limit"):
        return bool(shared or alone) and (figure.subject <= given.subject or owned(figure))
    same_words = figure.before.ends_with("context.at_most") and figure.subject <= fact.around
    return same_words and len(shared) >= 2 and fact.bound > 0 and figure.quantity.unit == given.quantity.unit


def _slip(figure: Figure, given: Figure) -> bool:
    """Whether it has the digits of `given`, in another order, month or magnitude."""
    if figure.kind == given.kind == "date":
        (month, day), (its_month, its_day) = (divmod(int(f.quantity.value), 100) for f in (figure, given))
        return day == its_day or (month == its_month and day > 10 and str(day)[::-1] == str(its_day))
    mine, theirs = (f"{f.quantity.value:f}".replace(".", "").strip("0") for f in (figure, given))
    plain = len(mine) < 2 and figure.kind not in ("data", "mass", "volume")
    return figure.kind not in CALENDAR and not plain and sorted(mine) == sorted(theirs)
