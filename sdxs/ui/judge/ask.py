"""Asking the judge about stored sessions, once the cost has been shown."""

import streamlit as st

from sdxs.chat.judging import Judge
from sdxs.judge.budget import DailyBudget, Spending, today
from sdxs.server import judge_queue
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.store.filter import ListName
from sdxs.ui import request, view
from sdxs.ui.judge.status import destination
from sdxs.ui.render import render


def menu(filter: Filter, of: ListName = "sessions") -> None:
    if not request.can_write():
        return
    opened = st.popover("Ask the judge", icon=":material/gavel:", key="ask_judge", on_change="rerun")
    if not opened.open:
        return
    with opened, st.container(width=380):
        if not (judge := judge_queue.active(store())):
            view.show(render("judge.off", request.member().can("admin")), key="judge_off")
            return
        found = store().overview.coverage(filter, of)
        again = bool(found.judged) and st.checkbox("Read again what it has read already")
        count = found.exchanges - found.judged * (not again)
        estimate(judge, store().lists.ids(filter, of, unread=not again), count)
        if count:
            st.button("Send to the judge", type="primary", on_click=_ask, args=(filter, of, again))


def estimate(judge: Judge, ids: list[tuple[str, int]], exchanges: int) -> None:
    settings, cost = judge.settings, judge_queue.estimate(store(), judge, ids, exchanges)
    spent = store().ledger.since(today()).get(today(), Spending())
    html = render(
        "judge.estimate",
        judge=judge,
        cost=cost,
        sessions=len(ids),
        fits=DailyBudget.of(settings).share(spent + cost) <= 1,
        to=destination(settings.provider, settings.address),
    )
    view.show(html, key="judge_estimate")


@request.writes
def _ask(filter: Filter, of: ListName, again: bool) -> None:
    judge_queue.ask(store(), filter, of, again)
    st.session_state["ask_judge"] = False
    st.toast("Sent to the judge", icon=":material/gavel:")
