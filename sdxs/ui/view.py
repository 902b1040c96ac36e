"""Puts our own HTML on a Streamlit page, in the theme's colours, and hears its clicks."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st
from markupsafe import Markup, escape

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

    drawn = _component()(
        key=key,
        data={"html": str(escape(html)), "picks": on_pick is not None},
        width="content" if fit else "stretch",
        on_pick_change=picked,
        on_ticked_change=lambda: None,
    )
    return [str(value) for value in drawn.get("ticked") or ()]


@cache
def _component() -> Callable[..., Any]:
    script = (STATIC / "view.js").read_text(encoding="utf-8")
    return st.components.v2.component(
        "sdxs_view", html='<div class="sdxs">\n</div>', css=stylesheet(), js=script
    )
