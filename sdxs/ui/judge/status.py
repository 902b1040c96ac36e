"""What the judge has read, what it waits for, and what it has spent."""

from datetime import timedelta

import streamlit as st
from markupsafe import Markup

from sdxs.chat.providers import KINDS
from sdxs.chat.providers.presets import own_address
from sdxs.judge.budget import DailyBudget, Spending, today
from sdxs.protocol.events import judge_reviews, read_by_judge
from sdxs.protocol.exchanges import spans_of
from sdxs.server import judge_queue
from sdxs.server.runtime import store
from sdxs.store import Filter, StoredSession
from sdxs.store.filter import ListName
from sdxs.ui import request, view
from sdxs.ui.render import render

_DAYS = 7


def destination(provider: str, address: str) -> str:
    """Where conversation text goes, in words."""
    address = address or (own_address(provider) if provider in KINDS else "")
    name = "the server" if provider == "compatible" else KINDS.get(provider, provider)
    return f"{name} at {address}" if address else name


@st.fragment(run_every=request.POLL_SECONDS)
def panel() -> None:
    judge, day = judge_queue.active(store()), today()
    days = store().ledger.since(day - timedelta(days=_DAYS - 1))
    waiting = store().jobs.waiting("judge")
    html = render(
        "judge.panel",
        judge=judge,
        coverage=store().overview.coverage(Filter()),
        waiting=waiting,
        budget=DailyBudget.of(judge.settings) if judge else DailyBudget(),
        spent=days.get(day, Spending()),
        days={other: spent for other, spent in reversed(days.items()) if other != day and spent.calls},
    )
    view.show(html, key="judge_panel")
    if waiting and request.can_write():
        stop = request.writes(lambda: store().jobs.cancel("judge"))
        st.button("Clear the queue", type="tertiary", icon=":material/close:", on_click=stop)


def coverage(filter: Filter, of: ListName = "sessions") -> None:
    """One line above a list. There is none until a judge is set."""
    with st.container():  # it is there when empty too, so that nothing below it is drawn anew
        if store().profiles.active().sdxs.judge:
            _coverage(filter, of)


@st.fragment(run_every=2 * request.POLL_SECONDS)
def _coverage(filter: Filter, of: ListName) -> None:
    found, waiting = store().overview.coverage(filter, of), store().jobs.waiting("judge")
    view.show(render("judge.coverage", found, waiting, judge_queue.active(store())), key="coverage")


def of_session(session: StoredSession, turn: int) -> Markup:
    """Whether it has read the exchange that holds message `turn`."""
    profile, reviews = store().profiles.active(), judge_reviews(session.events)
    if not (profile.sdxs.judge or reviews):
        return Markup()
    spans = spans_of(session.messages, profile).replied
    span = next((span for span in spans if span.start <= turn <= span.reply), None)
    steps = range(span.start, span.reply + 1) if span else range(0)
    return render(
        "judge.exchange",
        replies=span is not None,
        review=reviews.get(span.reply) if span else None,
        found=sum(len(reviews[index].findings) for index in steps if index in reviews),
        judged=len(read_by_judge(session.events) & {span.reply for span in spans}),
        exchanges=len(spans),
        queued=bool(store().jobs.waiting("judge", session.head.id)),
    )
