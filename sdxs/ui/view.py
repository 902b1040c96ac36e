"""Puts our own HTML on a Streamlit page, in the theme's colours, and hears its clicks."""

from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from typing import Any

import streamlit as st
from markupsafe import Markup, escape
from streamlit.delta_generator import DeltaGenerator

from sdxs.ui.render import STATIC, stylesheet


def show(
    html: Markup,
    *,
    key: str,
    on_pick: Callable[[str], object] | None = None,
    fit: bool = False,
) -> list[str]:
    """Draw `html`; a plain string is drawn as text. `key` is unique on the page.

    A click on an element with `data-pick` calls `on_pick` with its value, before the page runs again.
    With `fit`, it takes only the width that it needs, as in a row of buttons.
    Gives the values of the checkboxes that are ticked.
    """

    def picked() -> None:
        if on_pick and (value := st.session_state[key].get("pick")) is not None:
            on_pick(str(value))

    # What is drawn is what an action hits. For a list, Streamlit would load pandas to see if it is a table.
    ticked = tuple((st.session_state.get(key) or {}).get("ticked") or ())
    drawn = _component()(
        key=key,
        data={"html": str(escape(html)), "picks": on_pick is not None, "ticked": ticked},
        width="content" if fit else "stretch",
        on_pick_change=picked,
        on_ticked_change=lambda: None,
    )
    return [str(value) for value in drawn.get("ticked") or ()]


def typed(*about: object) -> DeltaGenerator:
    """A container whose fields keep their text through a redraw or a reload, until it is sent."""
    return st.container(
        key=f"typed_{blake2b(repr(about).encode(errors='replace'), digest_size=8).hexdigest()}"
    )


def page_script() -> None:
    with st.container(key="page_script"):
        st.html("<style>:has(> .st-key-page_script) { display: none }</style>")
        _page_script()(key="page")


@cache
def _page_script() -> Callable[..., Any]:
    return st.components.v2.component("sdxs_page", js=_script("page"))


@cache
def _component() -> Callable[..., Any]:
    return st.components.v2.component(
        "sdxs_view", html='<div class="sdxs">\n</div>', css=stylesheet(), js=_script("view")
    )


def _script(name: str) -> str:
    return "".join((STATIC / f"{one}.js").read_text(encoding="utf-8") for one in ("internals", name))
