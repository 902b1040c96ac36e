"""Links, downloads and reports: what leaves the page."""

import streamlit as st

from sdxs.server import links
from sdxs.store import Filter
from sdxs.ui import filters, parts, view
from sdxs.ui.incident_report import IncidentReport
from sdxs.ui.render import render

_LOCAL = (
    "This link works only on this machine. To share it, start SDX-S with --server.address 0.0.0.0, and set"
    " SDXS_PUBLIC_URL to the address that your team uses."
)


def copy_link(url: str) -> None:
    view.show(
        parts.copy_button("Copy link", url, _LOCAL if links.local_only(url) else ""), key="link", fit=True
    )


def downloads(filter: Filter, of: str = "sessions", key: str = "downloads") -> None:
    """Links to the streaming export. `of` names the list that the filter was set on."""
    view.show(render("lists.downloads", filters.query(filter) | {"of": of}), key=key)


def export_menu(filter: Filter, of: str = "sessions") -> None:
    with st.popover("Export", icon=":material/download:"), st.container(width=400):
        downloads(filter, of)


def incident_menu(report: IncidentReport, url: str) -> None:
    menu = st.popover("Share", icon=":material/ios_share:", key="share", on_change="rerun")
    if not menu.open:
        return
    with menu, st.container(width=400):
        st.markdown("**For someone outside the team**")
        mask = st.toggle("Mask e-mail addresses, phone and card numbers", key="mask")
        told, link = report.masked() if mask else report, "" if links.local_only(url) else url
        with st.container(horizontal=True):
            st.download_button(
                "HTML report",
                lambda: told.html(link),
                f"sdxs-incident-{report.incident.id}.html",
                "text/html",
                icon=":material/download:",
                on_click="ignore",
            )
            view.show(parts.copy_button("Copy as Markdown", told.markdown(link)), key="markdown", fit=True)
        st.markdown("**The whole session, unmasked**")
        downloads(Filter(session=report.session.head.id))
