"""The dashboard: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from sdxs.ui.render import STATIC

# file, title, icon; a page with no icon is reached by links alone
PAGES = (
    ("overview", "Overview", "monitoring"),
    ("incidents", "Incidents", "report"),
    ("incident", "Incident", None),
    ("sessions", "Sessions", "forum"),
    ("replay", "Replay", None),
    ("playground", "Playground", "science"),
    ("data", "Data", "swap_vert"),
    ("profile", "Profile", "tune"),
    ("team", "Team", "group"),
)


def main() -> None:
    st.set_page_config(page_icon=str(STATIC / "icon.svg"), layout="wide")
    st.logo(str(STATIC / "logo.svg"))
    pages = [
        st.Page(
            f"pages/{name}.py",
            title=title,
            icon=f":material/{icon}:" if icon else None,
            visibility="visible" if icon else "hidden",
        )
        for name, title, icon in PAGES
        if (Path(__file__).parent / "pages" / f"{name}.py").exists()
    ]
    st.navigation(pages, position="top").run()


app = st.App(main)
