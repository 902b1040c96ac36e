"""From a draft to the active profile: back-test, activation, versions, and checking history again."""

from datetime import timedelta

import streamlit as st

from sdxs.errors import InputError
from sdxs.protocol.profile import DEFAULT, Profile
from sdxs.server import backtest
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.store.engine import now
from sdxs.ui import parts, view, visit, words
from sdxs.ui.render import render
from sdxs.ui.settings import draft
from sdxs.ui.settings.roles import by_admin

_SCOPES = ("All sessions", "Annotated sessions", "The last 7 days")
_REACH_OUT = {"tiers", "local_model", "judge", "allow_private_sources"}


def panel() -> None:
    active, edited = store().profiles.active(), draft.current()
    with st.container(border=True):
        if edited.version == active.version:
            _active(active)
        else:
            _draft(active, edited)
    view.show(render("settings.cases"), key="cases")


def _active(active: Profile) -> None:
    version = next((v for v in store().profiles.versions() if v.version == active.version), None)
    view.show(render("settings.active", active.version, version, visit.can_write()), key="active")
    if done := st.session_state.pop("rechecked", ""):
        view.show(parts.notice(done, "ok"), key="rechecked_notice")
    if not (behind := store().profiles.sessions_behind()):
        return
    st.caption(
        f"An earlier profile or version of SDX-S checked {words.count(behind, 'stored session')}."
        " A re-check keeps every annotation and link."
    )
    if visit.member().can("admin") and st.button("Re-check history", icon=":material/refresh:"):
        bar = st.progress(0.0, "Checking…")
        count = backtest.recheck(store(), lambda share: bar.progress(share, "Checking…"))
        st.session_state["rechecked"] = f"Checked {words.count(count, 'session')} again."
        st.rerun()


def _draft(active: Profile, edited: Profile) -> None:
    admin = visit.member().can("admin")
    view.show(render("settings.draft", draft.differences(active, edited)), key="draft")
    stored = store().overview.stats()["sessions"]
    tested, result = st.session_state.get("back_test", ("", None))
    ready = not stored or tested == edited.version
    if stored:
        with st.container(horizontal=True):
            scope = st.selectbox("Back-test on", _SCOPES, label_visibility="collapsed")
            asked = st.button("Back-test", type="secondary" if ready else "primary")
        if asked:
            _back_test(active, edited, scope)
        if ready:
            view.show(render("settings.result", result), key="result")
    else:
        st.caption("There are no stored sessions to back-test it on.")
    st.text_input("Why this change?", max_chars=200, key="profile_note")
    with st.container(horizontal=True):
        if admin:
            st.button("Activate", type="primary", disabled=not ready, on_click=_activate, args=(edited,))
        st.button(
            "Save", on_click=_save, args=(edited,), help="Keep it under Versions, without activating it"
        )
        st.button("Discard", type="tertiary", on_click=draft.replace, args=(None,))
    if not (admin and ready):
        st.caption("Back-test it before activating." if admin else "Save it for an admin to activate.")


def _back_test(active: Profile, edited: Profile, scope: str) -> None:
    same = active.sdxs.model_dump(include=_REACH_OUT) == edited.sdxs.model_dump(include=_REACH_OUT)
    if not visit.member().can("operator" if same else "admin"):
        view.show(parts.notice("Only an admin may back-test other model tiers.", "fail"), key="not_allowed")
        return
    filters = (Filter(), Filter(annotated=True), Filter(since=now() - timedelta(days=7)))
    bar = st.progress(0.0, "Replaying stored sessions…")
    result = backtest.compare(
        store(), edited, filters[_SCOPES.index(scope)], lambda share: bar.progress(share, "Replaying…")
    )
    st.session_state["back_test"] = edited.version, result
    st.rerun()


@visit.writes
def _save(profile: Profile) -> None:
    store().profiles.save(profile, visit.author(), st.session_state.get("profile_note", ""))
    st.toast("Saved under Versions")


@by_admin
def _activate(profile: Profile) -> None:
    store().profiles.save(profile, visit.author(), st.session_state.pop("profile_note", ""), activate=True)
    st.session_state.pop("back_test", None)
    draft.replace(None)
    st.toast("Activated for new sessions")


def versions() -> None:
    profiles = store().profiles
    saved, active = profiles.versions(), profiles.active()
    if not saved:
        text = "Each profile that is saved or activated is kept here, to compare and to roll back to."
        view.show(parts.empty("Only the built-in profile so far", text), key="no_versions")
        return

    @visit.writes
    def act(picked: str) -> None:
        action, _, version = picked.partition(" ")
        if action == "open":
            draft.replace(profiles.get(version))
        elif version == DEFAULT.version or any(v.version == version and v.activated_at for v in saved):
            _activate(profiles.get(version))
        else:
            raise InputError("that version was never active")

    html = render("settings.versions", saved, active.version, DEFAULT.version, visit.member())
    view.show(html, key="versions", on_pick=act)
    st.subheader("Compare", anchor=False)
    names = [version.version for version in saved]
    left, right = st.columns(2)
    old = left.selectbox("From", names, min(1, len(names) - 1))
    new = right.selectbox("To", names)
    changes = draft.differences(profiles.get(old), profiles.get(new))
    view.show(render("settings.changes", changes), key="compared")
