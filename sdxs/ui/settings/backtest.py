"""From a draft to the active profile: back-test, activation, versions, and checking history again."""

from datetime import timedelta

import streamlit as st

from sdxs.errors import InputError
from sdxs.protocol.profile import DEFAULT, Profile
from sdxs.server import backtest
from sdxs.server.judge_queue import judge_for
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.store.engine import now
from sdxs.ui import parts, recheck, request, view, words
from sdxs.ui.judge import ask
from sdxs.ui.render import render
from sdxs.ui.settings import draft
from sdxs.ui.settings.roles import by_admin

_SCOPES = ("All sessions", "Annotated sessions", "The last 7 days", "The latest 20 sessions")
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
    view.show(render("settings.active", active.version, version, request.can_write()), key="active")
    recheck.result()
    if not (behind := store().profiles.sessions_behind()):
        return
    st.caption(
        f"An earlier profile or version of SDX-S checked {words.count(behind, 'stored session')}."
        " A re-check keeps every annotation and link."
    )
    recheck.button()


def _draft(active: Profile, edited: Profile) -> None:
    admin = request.member().can("admin")
    view.show(render("settings.draft", draft.differences(active, edited)), key="draft")
    stored = store().overview.stats()["sessions"]
    tested, result = st.session_state.get("back_test", ("", None))
    ready = not stored or tested == edited.version
    if stored:
        judged = backtest.asks_judge(active, edited)
        first = len(_SCOPES) - 1 if judged else 0
        with st.container(horizontal=True):
            name = st.selectbox("Back-test on", _SCOPES, first, label_visibility="collapsed")
            asked = st.button("Back-test", type="secondary" if ready else "primary")
        scope = _scope(name)
        if judged and not ready:
            exchanges = store().overview.coverage(scope).exchanges
            ask.estimate(judge_for(store(), edited), store().lists.ids(scope), exchanges)
        if asked:
            _back_test(active, edited, scope)
        if ready:
            view.show(render("settings.result", result), key="result")
    else:
        st.caption("There are no stored sessions to back-test it on.")
    note = view.typed("why")
    note.text_input("Why this change?", max_chars=200, key="profile_note")
    with note, st.container(horizontal=True):
        if admin:
            st.button("Activate", type="primary", disabled=not ready, on_click=_activate, args=(edited,))
        st.button(
            "Save", on_click=_save, args=(edited,), help="Keep it under Versions, without activating it"
        )
        st.button("Discard", type="tertiary", on_click=draft.replace, args=(None,))
    if not (admin and ready):
        st.caption("Back-test it before activating." if admin else "Save it for an admin to activate.")


def _scope(name: str) -> Filter:
    if name == _SCOPES[3]:
        latest = store().lists.sessions(Filter(), 20).items
        return Filter(since=min((head.updated_at for head in latest), default=None))
    return (Filter(), Filter(annotated=True), Filter(since=now() - timedelta(days=7)))[_SCOPES.index(name)]


def _back_test(active: Profile, edited: Profile, scope: Filter) -> None:
    same = active.sdxs.model_dump(include=_REACH_OUT) == edited.sdxs.model_dump(include=_REACH_OUT)
    if not request.member().can("operator" if same else "admin"):
        view.show(parts.notice("Only an admin may back-test other model tiers.", "fail"), key="not_allowed")
        return
    bar = st.progress(0.0, "Replaying stored sessions…")
    result = backtest.compare(store(), edited, scope, lambda share: bar.progress(share, "Replaying…"))
    st.session_state["back_test"] = edited.version, result
    st.rerun()


@request.writes
def _save(profile: Profile) -> None:
    store().profiles.save(profile, request.author(), st.session_state.get("profile_note", ""))
    st.toast("Saved under Versions")


@by_admin
def _activate(profile: Profile) -> None:
    store().profiles.save(profile, request.author(), st.session_state.pop("profile_note", ""), activate=True)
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

    @request.writes
    def act(picked: str) -> None:
        action, _, version = picked.partition(" ")
        if action == "open":
            draft.replace(profiles.get(version))
        elif version == DEFAULT.version or any(v.version == version and v.activated_at for v in saved):
            _activate(profiles.get(version))
        else:
            raise InputError("that version was never active")

    html = render("settings.versions", saved, active.version, DEFAULT.version, request.member())
    view.show(html, key="versions", on_pick=act)
    st.subheader("Compare", anchor=False)
    names = [version.version for version in saved]
    left, right = st.columns(2)
    old = left.selectbox("From", names, min(1, len(names) - 1))
    new = right.selectbox("To", names)
    changes = draft.differences(profiles.get(old), profiles.get(new))
    view.show(render("settings.changes", changes), key="compared")
