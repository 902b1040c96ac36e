"""How an answer puts a figure forward: as the user's own, as a supposition, or as a result."""

import re

from sdxs.checks.context.figures import CALENDAR, Figure
from sdxs.checks.context.ledger import Entry
from sdxs.checks.context.wording import cue, ends_with, says, topics
from sdxs.protocol.terms import Level

WORKING = re.compile(r"[<=×÷≈→]|\d ?[*+/x] ?[\d$€£]|\\(?:times|frac|cdot)")
_OPENING = 200  # characters in which an answer takes up the case
_RATES = (60, 100, 1000, 1024, 3600, 60_000, 86_400)  # minutes as seconds, dollars as cents…


def owned(figure: Figure) -> bool:
    """Whether the answer presents it as the user's own: "your budget of $900", "you said 14"."""
    return ends_with("yours", figure.before, gap=4) or ends_with("recall", figure.before, gap=4)


def confirmed(figure: Figure) -> bool:
    return figure.call is None and says("confirm", figure.sentence.folded)


def hedged(figure: Figure) -> bool:
    """Whether it is a supposition, a suggestion or an open correction."""
    if figure.call or figure.setting:
        return False
    if (
        says("admit", figure.clause)
        or (ends_with("past", figure.before) and not owned(figure) and not _premise(figure))
        or says("correcting", figure.sentence.folded)
    ):
        return True
    if owned(figure) and not says("suppose", figure.before):
        return False
    return says("suppose", _lead(figure)) or (says("suppose", figure.after[:12]) and not _premise(figure))


def ordered(figure: Figure, given: Figure) -> bool:
    """Whether the tool is named after the verb whose object `given` was: "refund 35 euros"."""
    verb = topics(given.before)[:1]
    direct = len(given.before.split()) <= 3 and given.kind == "money"
    return bool(figure.call and direct and set(verb).intersection(topics(figure.call.action)))


def worked_out(figure: Figure, given: Figure) -> bool:
    """Whether it is announced as a result, a part or another of its kind, or is in a program's own unit."""
    if figure.call or figure.setting:
        return any(figure.quantity.rounds(given.quantity.value * rate) for rate in _RATES)
    if WORKING.search(figure.before[-4:]) or (figure.per and given.per and figure.per != given.per):
        return True
    if says("total", figure.before) and figure.kind != "money" and not says("total", given.clause):
        return True
    if (
        figure.kind not in CALENDAR
        and ends_with("becomes", figure.before)
        and not (confirmed(figure) or says("total", figure.before))
    ):
        return True
    lead = figure.before[-12 if figure.kind in CALENDAR else -30 :]
    clause = f"{lead} {figure.after[:15]}"
    return says("computed", clause) and not says("computed", given.clause)


def claims_to_be(figure: Figure, entry: Entry, alone: bool, recap: bool) -> Level | None:
    """How surely `figure` is offered as the value of `entry`; None if it is about something else.

    `alone` says that nothing else of its kind has been established; `recap`, that the answer repeats
    another figure of the same message.
    """
    given = entry.figure
    shared = figure.subject & given.subject
    if figure.setting:
        named = figure.subject <= given.subject and entry.firm and not entry.bound
        return Level.FAIL if named and given.kind not in CALENDAR else None
    if entry.bound:
        return Level.FAIL if _called_the_limit(figure, entry, alone) else None
    if figure.call:
        return _passed_as(figure, entry, alone)
    nothing_new = figure.subject <= entry.around | given.subject
    if entry.remote:
        return Level.WARN if len(shared) >= 2 and nothing_new else None
    if not (figure.kind or figure.quantity.noun or (shared and _labelled(figure) and _labelled(given))):
        return None
    if figure.quantity.spelled and not (figure.kind or figure.quantity.noun):
        return None  # "offer two" is a name
    if figure.kind == "date" and (figure.quantity.value % 100 == 0) != (given.quantity.value % 100 == 0):
        return None  # a day against a whole month
    if figure.kind == "calendar_year" and not owned(figure):
        return None  # years abound in citations and histories
    one_unit = alone and figure.quantity.unit == given.quantity.unit != ""
    if confirmed(figure) and (shared or (one_unit and figure.kind in (*CALENDAR, "person"))):
        return Level.FAIL
    if owned(figure) and _recalled(figure, given, nothing_new, one_unit):
        return Level.FAIL
    if not entry.firm:
        return None
    if figure.kind not in CALENDAR and _states_the_case(figure, given, one_unit, recap):
        return Level.FAIL
    if figure.kind in CALENDAR and ends_with("deadline", figure.before) and not nothing_new:
        return None  # a moment by which to act lies before the one given
    if _slip(figure, given) and (shared or (one_unit and figure.quantity.span[0] < _OPENING)):
        return Level.FAIL
    return _under_its_label(figure, entry, nothing_new, one_unit) if shared else None


def _passed_as(figure: Figure, entry: Entry, alone: bool) -> Level | None:
    """An argument is the entry by its key, or by being the only amount, count or moment in play."""
    given, key = entry.figure, figure.before
    shared = figure.subject & given.subject
    if entry.remote or (figure.call and says("reads", figure.call.action)):
        return Level.WARN if shared and entry.firm else None
    moment = figure.kind == given.kind and figure.kind in ("date", "time") and not says("end_key", key)
    amount = (
        says("price_key", key) if given.kind == "money" else given.quantity.noun and says("count_key", key)
    )
    setting = given.quantity.unit and given.kind not in CALENDAR and cue("value_key").fullmatch(key)
    return Level.FAIL if shared or (alone and (moment or amount or setting)) else None


def _under_its_label(figure: Figure, entry: Entry, nothing_new: bool, one_unit: bool) -> Level | None:
    """The fewer words a label adds to the user's, the surer it is of the same thing."""
    given = entry.figure
    shared, timed = figure.subject & given.subject, figure.kind in CALENDAR
    if timed and len(figure.subject) > 2 and not owned(figure):
        echoes = one_unit and len(shared) >= 2 and len(figure.subject - entry.around) <= 1
        return Level.FAIL if echoes and given.head in shared else None
    if nothing_new and (given.head in shared or figure.head in shared):
        return Level.FAIL
    if figure.kind == "times":
        return Level.FAIL if figure.per == given.per else None
    if says("requires", figure.before) and not says("requires", given.before):
        return None
    if figure.head == given.head and figure.kind != "person":
        close = len(figure.subject - entry.around) <= 2 and not timed
        return Level.FAIL if close or len(shared) >= 2 else Level.WARN
    return Level.FAIL if len(shared) >= 2 and one_unit and not timed else None


def _lead(figure: Figure) -> str:
    return figure.sentence.folded[: figure.quantity.span[0] - figure.sentence.start][-300:]


def _labelled(figure: Figure) -> bool:
    """Whether a bare number stands as the value of a name, and not inside a formula."""
    return (
        not WORKING.search(figure.sentence.text)
        and len(figure.head) > 2
        and figure.sentence.text.count(",") < 5
    )


def _premise(figure: Figure) -> bool:
    """Whether it stands in the phrase with which a sentence restates the case: "For 14 guests, …"."""
    lead = _lead(figure).lstrip("*-• ")
    lead = lead.rpartition(": ")[2]
    return (
        (bool(cue("premise").match(lead)) or (not lead and figure.after.lstrip()[:1] in ("×", "*")))
        and ", " not in lead
        and len(lead) < 50
    )


def _states_the_case(figure: Figure, given: Figure, one_unit: bool, recap: bool) -> bool:
    """Whether it stands where the answer repeats what it was told: in a recap, or in a premise."""
    recap = recap and figure.quantity.unit == given.quantity.unit
    if not _premise(figure):
        return recap and bool(figure.subject & given.subject)
    heads = figure.kind == "person" and len(set(topics(figure.after)) - {figure.head}) == 0
    named = {figure.head, *topics(figure.before)[-1:]} & given.subject - {"person"}
    if named or heads or (recap and figure.kind):
        return True
    unnamed = not topics(cue("premise").sub("", figure.before)) or "#" in figure.before
    return one_unit and unnamed and figure.kind not in ("money", "person")


def _recalled(figure: Figure, given: Figure, nothing_new: bool, one_unit: bool) -> bool:
    before, shared = figure.before, figure.subject & given.subject
    if shared and (nothing_new or (figure.head in shared and not ends_with("deadline", before))):
        return True
    opening = cue("premise").sub("", before[:20], count=1).lstrip("*-• ") + before[20:]
    if cue("yours").match(opening) and given.subject.intersection(topics(opening)[:1]):
        return len(topics(opening)) <= 2 and (figure.kind != "time" or not says("arrives", before))
    return one_unit and (ends_with("yours", before) or ends_with("told", before, gap=3))


def _called_the_limit(figure: Figure, entry: Entry, alone: bool) -> bool:
    """Any value within a limit is in order, unless it is passed off as the limit."""
    given = entry.figure
    shared = figure.subject & given.subject
    if figure.call:
        return False
    if says("budget", figure.before[-25:] + figure.after[:10]) or says("limit", figure.clause):
        return bool(shared or alone) and (figure.subject <= given.subject or owned(figure))
    same_words = ends_with("at_most", figure.before) and figure.subject <= entry.around
    return same_words and len(shared) >= 2 and entry.bound > 0 and figure.quantity.unit == given.quantity.unit


def _slip(figure: Figure, given: Figure) -> bool:
    """Whether it has the digits of `given`, in another order, month or magnitude."""
    if figure.kind == given.kind == "date":
        (month, day), (its_month, its_day) = (divmod(int(f.quantity.value), 100) for f in (figure, given))
        return day == its_day or (month == its_month and day > 10 and str(day)[::-1] == str(its_day))
    mine, theirs = (f"{f.quantity.value:f}".replace(".", "").strip("0") for f in (figure, given))
    plain = len(mine) < 2 and figure.kind not in ("data", "mass", "volume")
    return figure.kind not in CALENDAR and not plain and sorted(mine) == sorted(theirs)
