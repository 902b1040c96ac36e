"""The dashboard, its API and its ways in, on one port: `streamlit run app.py`."""

import streamlit as st

from sdxs.server.app import lifespan, middleware, routes
from sdxs.ui import visit
from sdxs.ui.render import STATIC

# Each page's title and icon. One with no icon is reached by links alone.
PAGES = {
    "Overview": "monitoring",
    "Incidents": "report",
    "Incident": None,
    "Sessions": "forum",
    "Replay": None,
    "Playground": "science",
    "Data": "swap_vert",
    "Profile": "tune",
    "Team": "group",
}


def main() -> None:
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
        if title != "Team" or visit.member().can("admin")
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · SDX-S")
    with visit.explaining():
        page.run()
    visit.sign_out_link()


app = st.App(main, routes=routes(), middleware=middleware(), lifespan=lifespan)
