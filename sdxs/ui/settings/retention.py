"""Deleting old sessions, and removing their text from the disk."""

import streamlit as st

from sdxs.server.runtime import store
from sdxs.ui import parts, view, words
from sdxs.ui.settings.roles import by_admin


def show() -> None:
    if done := st.session_state.pop("tidied", ""):
        view.show(parts.notice(done, "ok"), key="tidied_notice")
    left, right = (column.container(border=True, height="stretch") for column in st.columns(2))
    with left:
        st.subheader("Delete old sessions", anchor=False)
        days = st.number_input("With no message for this many days", 0, 36_500, 90, width=280)
        ids = store().maintenance.older(days)
        old, stored = len(ids), store().overview.stats()["sessions"]
        st.write(f"**{old:,}** of {words.count(stored, 'session')} would go. Annotated sessions are kept.")
        label = f"Delete {words.count(old, 'session')}"
        with st.popover(label, disabled=not old, icon=":material/delete:", key=f"delete_{days}_{old}"):
            st.write("Their messages and incidents go too. This cannot be undone.")
            st.button(
                "Delete for good",
                type="primary",
                on_click=_delete,
                args=(days, ids),
                key=f"delete_{hash(tuple(ids))}",
            )
    with right:
        st.subheader("Compact the database", anchor=False)
        st.write(
            "Deleted text stays in the database's file until it is compacted. Compacting writes the data"
            " anew, and needs room for a second copy. New writes wait meanwhile."
        )
        st.button("Compact now", on_click=_compact, icon=":material/compress:")
    st.caption("To do both on a schedule: `sdxs delete --older-than 90`, then `sdxs compact`.")


@by_admin
def _delete(days: int, ids: list[str]) -> None:
    deleted = words.count(store().maintenance.delete_older(days, ids), "session")
    st.session_state["tidied"] = (
        f"Deleted {deleted}. Compact the database to remove their text from the disk."
    )


@by_admin
def _compact() -> None:
    store().maintenance.compact()
    st.session_state["tidied"] = "Compacted. What was deleted is no longer in the database's file."
