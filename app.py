"""The dashboard, its API and its ways in, on one port: `streamlit run app.py`."""

# ruff: noqa: E402
from sdxs.parallel import collect_less_often

collect_less_often()  # ahead of the imports, which it makes a quarter faster

import time

import streamlit as st

from sdxs.server import internals
from sdxs.server.app import lifespan, middleware, routes
from sdxs.server.runtime import process
from sdxs.ui import request, uploads, view
from sdxs.ui.render import STATIC

# Each page's title and icon. One with no icon is reached by links alone.
PAGES = {
    "Overview": "monitoring",
    "Incidents": "report",
    "Incident": None,
    "Sessions": "forum",
    "Replay": None,
    "Trends": "trending_down",
    "Exchanges": None,
    "Lessons": "school",
    "Playground": "science",
    "Data": "swap_vert",
    "Judge": "gavel",
    "Profile": "tune",
    "Team": "group",
}


def main() -> None:
    process.page_asked = time.monotonic()
    internals.let_callbacks_finish()
    st.set_page_config(page_icon=str(STATIC / "icon.svg"), layout="wide")
    st.logo(str(STATIC / "logo.svg"))
    pages = [
        st.Page(
            f"pages/{title.lower()}.py",
            title=title,
            icon=icon and f":material/{icon}:",
            visibility="visible" if icon else "hidden",
        )
        for title, icon in PAGES.items()
        if title != "Team" or request.member().can("admin")
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · SDX-S")
    view.page_script()
    uploads.banner()
    with request.showing_errors():
        page.run()
    request.sign_out_link()


internals.skip_needless_searches()
app = st.App(main, routes=routes(), middleware=middleware(), lifespan=lifespan)
