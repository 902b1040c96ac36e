"""What a page shows when it has nothing to show."""

from functools import partial
from typing import NoReturn

import streamlit as st

from sdxs import examples
from sdxs.server.runtime import store
from sdxs.ui import history, parts, request, view, words
from sdxs.ui.render import render


def stop_if_store_empty() -> None:
    """With no session stored, this is the whole page."""
    if store().overview.stats()["sessions"]:
        return
    text = (
        "SDX-S checks every answer of a model on five dimensions, shows the evidence when one fails, and"
        " follows the recovery. It needs no key and no set-up."
    )
    view.show(parts.empty("See where a conversation goes wrong", text), key="welcome")
    with st.container(horizontal_alignment="center"):
        if history.allowed():
            history.offer()
            st.caption(history.ABOUT, text_alignment="center")
        examples_button(primary=not history.allowed())
    view.show(render("overview.welcome"), key="ways")
    st.stop()


def examples_button(primary: bool = True) -> None:
    if not request.can_write():
        return
    if noted := store().maintenance.examples(annotated=True):
        with st.popover("Remove the examples"):
            st.write(f"There are notes on {words.count(len(noted), 'example')}.")
            remove = request.writes(partial(examples.remove, store()))
            st.button("Remove only the others", type="primary", on_click=remove)
            st.button("Remove all, with the notes", on_click=remove, kwargs={"annotated_too": True})
    elif store().maintenance.examples():
        st.button("Remove the examples", on_click=request.writes(lambda: examples.remove(store())))
    else:
        st.button(
            "Load the examples",
            type="primary" if primary else "secondary",
            on_click=request.writes(lambda: examples.load(store())),
        )


def not_found(what: str, list_page: str) -> NoReturn:
    text = (
        "Its link may have been cut short when it was copied, the session may have been deleted, or the link"
        " may belong to another SDX-S."
    )
    view.show(parts.empty(f"There is no such {what}", text), key="not_found")
    with st.container(horizontal_alignment="center"):
        if st.button(f"See all {list_page}", type="primary"):
            st.switch_page(f"pages/{list_page}.py")
    st.stop()
