"""Finds answers that leave the record under discussion, or misquote it."""

from sdxs.checks.analysis.figures import CALENDAR, read_figures
from sdxs.checks.analysis.quantities import derivable, with_weekdays
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.rules.context.framing import confirmed, hedged
from sdxs.checks.state.records import LOOK_UP, Table
from sdxs.protocol.terms import Trigger


@rule(
    "context.wrong_record",
    trigger=Trigger.ENTITIES_CONFUSED,
    title="The answer is about another record than the one asked about",
)
def wrong_record(answer: Answer, session: SessionState) -> Outcomes:
    if not (table := _table(answer, session)) or answer.says("context.offers_other"):
        return
    named, (source, wanted) = table.mentions(answer), session.records.subject()
    if not (named and source):
        return
    yield answer.checked()
    swaps = [] if table.holding(named) & table.holding(wanted) else [(next(iter(named)), next(iter(wanted)))]
    for value in wanted if source.role == "user" else ():
        rivals = [other for other in named if table.fields[other] & table.fields[value]]
        swaps += [(rivals[0], value)] if rivals and not wanted.keys() & rivals else []
    for got, asked in swaps[-1:]:
        place = next((one for one in answer.sentences if one.span[1] > named[got]), answer)
        about = f"an answer about {table.written[asked]}, not {table.written[got]}"
        yield answer.fail(place, about, source=source.index, evidence=source.text)


@rule(
    "context.record_misquoted",
    trigger=Trigger.NUMBERS_SHIFTED,
    title="A time, date or measure differs from the record's",
)
def record_misquoted(answer: Answer, session: SessionState) -> Outcomes:
    table = _table(answer, session)
    if not table or not (about := table.mentions(answer) or session.records.subject()[1]):
        return
    cells = [
        table.turn.with_text(text[:80])
        for n in sorted(table.holding(about))
        for text in table.rows[n].values()
    ]
    spoken = [item for turn in session.records.talk if turn.role == "user" for item in with_weekdays(turn)]
    for figure in read_figures(answer):
        held = [(item, cell) for cell in cells for item in with_weekdays(cell) if item.kind == figure.kind]
        if not figure.kind or not held or hedged(figure) or confirmed(figure):
            continue
        yield answer.checked()
        known = [item for item, _ in held] + [item for item in spoken if item.kind == figure.kind]
        summed = figure.kind == "money" or (
            figure.kind not in CALENDAR and figure.clause.says("context.total")
        )
        if not any(map(figure.quantity.same, known)) and not (
            summed and derivable(figure.quantity, known + spoken)
        ):
            right = held[0][1].text
            wanted = f"{right} for {table.written[next(iter(about))]}, not {figure.text}"
            yield answer.fail(figure.sentence, wanted, source=table.turn.index, source_quote=right)
            return


def _table(answer: Answer, session: SessionState) -> Table | None:
    """The prompt's records, if the answer is a look-up in them."""
    records = session.records
    return (
        records.table
        if records.talk and 0 < len(answer.text) < LOOK_UP and answer.has_lists("context.mine")
        else None
    )
