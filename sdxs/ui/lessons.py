"""The list of lessons, and what an operator can do with each."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time

import streamlit as st

from sdxs.chat import lesson_wording
from sdxs.chat.judging import Judge
from sdxs.lessons.lesson import UNVERIFIED, Lesson
from sdxs.server import judge_queue
from sdxs.server.runtime import store
from sdxs.store.engine import now
from sdxs.store.lessons import LONGEST_EDIT
from sdxs.ui import filters, parts, request, view
from sdxs.ui.judge.status import destination
from sdxs.ui.render import render

_CITED = 30  # corrections that a card lists
_TABS = {"": "All", "adopted": "Adopted", "hidden": "Hidden"}
_EMPTY = {
    "": (
        "No correction has been repeated yet",
        "A lesson appears when people make the same correction in two separate sessions, such as “use pnpm,"
        " not npm”. The more of your history you import, the more there is to find.",
    ),
    "adopted": ("No lesson is adopted", "Once a line is in your prompt, mark it adopted to see its effect."),
    "hidden": ("No lesson is hidden", "A lesson that you hide is kept here, and can be shown again."),
}


def copy_adopted(found: Sequence[Lesson]) -> None:
    if adopted := _under("adopted", found):
        text = "\n".join(f"- {lesson.wording.text}" for lesson in adopted)
        view.show(parts.copy_button("Copy the adopted lines", text), key="copy_adopted", fit=True)


@st.fragment(run_every=request.POLL_SECONDS)
def _catching_up() -> None:
    if not st.session_state.pop("lessons_drawn", False) and not store().lessons.at_hand()[1]:
        st.rerun()
    view.show(parts.notice("The latest sessions are still being read, so more may appear."), key="behind")


def listing(found: Sequence[Lesson], behind: bool) -> None:
    if behind:
        st.session_state["lessons_drawn"] = True
        _catching_up()
    tab = filters.switch("Show", "show", _TABS) if found else ""
    listed, judge = _under(tab, found), judge_queue.active(store())
    if not tab and found and not listed:
        view.show(parts.empty("Every lesson is hidden", "Choose Hidden to see them."), key="none")
    elif not listed and not (behind and not found):
        view.show(parts.empty(*_EMPTY[tab]), key="none")
    page = listed[filters.offset() : filters.offset() + filters.PAGE_SIZE]
    for lesson in page:
        with st.container(border=True):
            _card(lesson, judge)
    filters.pager(len(listed) if page else 0)


def _under(tab: str, found: Sequence[Lesson]) -> list[Lesson]:
    shown = [lesson for lesson in found if lesson.decision.hidden == (tab == "hidden")]
    return [lesson for lesson in shown if lesson.decision.adopted] if tab == "adopted" else shown


def _card(lesson: Lesson, judge: Judge | None) -> None:
    lessons, id = store().lessons, lesson.id
    effect = lessons.effect(lesson, exact=False)
    html = render("lessons.card", lesson, lesson.examples(_CITED), effect, of_kind=id == UNVERIFIED)
    view.show(html, key=f"lesson_{id}")
    with st.container(horizontal=True, vertical_alignment="center"):
        view.show(parts.copy_button("Copy the line", lesson.wording.text), key=f"copy_{id}", fit=True)
        if not request.can_write():
            return
        if lesson.decision.adopted:
            st.button(
                "Undo adoption", key=f"undo_{id}", on_click=request.writes(lessons.unadopt), args=(lesson,)
            )
        else:
            adopt = request.writes(lessons.adopt)
            st.button("Mark adopted", key=f"adopt_{id}", type="primary", on_click=adopt, args=(lesson,))
        _editor(lesson, judge)
        label, hide = "Show again" if lesson.decision.hidden else "Hide", request.writes(lessons.hide)
        arguments = lesson, not lesson.decision.hidden
        st.button(label, key=f"{label}_{id}", type="tertiary", on_click=hide, args=arguments)


def _editor(lesson: Lesson, judge: Judge | None) -> None:
    lessons, id = store().lessons, lesson.id
    opened = st.popover("Edit", icon=":material/edit:", key=f"edit_{id}", on_change="rerun")
    if not opened.open:
        return
    with opened, st.container(width=480):
        line = lesson.wording.text
        edited = request.stored(f"line_{id}", line, lambda text: lessons.edit(lesson, text, request.author()))
        st.text_input("Line", line, max_chars=LONGEST_EDIT, **edited)
        if adopted := lesson.decision.adopted:
            day, today = ((moment + request.utc_offset()).date() for moment in (adopted, now()))
            moved = request.stored(f"day_{id}", day, lambda chosen: lessons.adopt(lesson, _start_of(chosen)))
            earliest = min(day, date(2020, 1, 1))
            st.date_input("Adopted on", day, earliest, max(day, today), format="YYYY-MM-DD", **moved)
        with st.container(horizontal=True):
            if judge and lesson.wording.by != "judge":
                st.button("Have the judge word it", key=f"judge_{id}", on_click=_ask, args=(judge, lesson))
            if lesson.wording.by in ("judge", "edited"):
                restore = request.writes(lessons.word)
                st.button(
                    "Restore the first line", key=f"restore_{id}", on_click=restore, args=(lesson, None)
                )
        if judge and lesson.wording.by != "judge":
            to = destination(judge.settings.provider, judge.settings.address)
            view.show(render("lessons.sent", lesson_wording.QUOTES, to), key=f"sent_{id}")


def _start_of(day: date) -> datetime:
    return datetime.combine(day, time(), UTC) - request.utc_offset()


@request.writes
def _ask(judge: Judge, lesson: Lesson) -> None:
    st.session_state[f"edit_{lesson.id}"] = False
    store().lessons.word(lesson, lesson_wording.worded_by(judge, lesson))
