"""Who may sign in, and which programs may send."""

from functools import partial

import streamlit as st

from sdxs.errors import InputError
from sdxs.server import access, links
from sdxs.server.runtime import store
from sdxs.store.members import Account, Role
from sdxs.ui import request, view
from sdxs.ui.render import render
from sdxs.ui.settings.roles import by_admin

_ROLES: tuple[Role, ...] = ("viewer", "operator", "admin")


def show() -> None:
    accounts = store().members.all()
    st.subheader("People", anchor=False)
    if access.sign_in_required():
        st.caption(
            "Viewers read. Operators also annotate, import, use the playground and back-test."
            " Admins also manage the team and activate profiles."
        )
        _section("member", [account for account in accounts if account.role != "ingest"])
    else:
        view.show(render("settings.first_member"), key="first_member")
    st.subheader("Programs", anchor=False)
    st.caption("A program's token can send conversations, traces and proxy calls, and can read nothing.")
    _section("program", [account for account in accounts if account.role == "ingest"])


def _section(kind: str, accounts: list[Account]) -> None:
    field = f"{kind}_name_{len(accounts)}"  # so it is emptied by an addition, and not by a click
    if accounts:
        with st.container(border=True):
            for account in accounts:
                _row(account)
    with st.form(kind, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(f"New {kind}'s name", max_chars=200, key=field, width=320)
        if kind == "member":
            st.selectbox("Role", _ROLES, 1, key="member_role", width=140)
        st.form_submit_button(f"Add {kind}", on_click=_add, args=(kind, field))
    name, role, token = st.session_state.get("granted", ("", "", ""))
    if token and (role == "ingest") == (kind == "program"):
        link = (links.ingest if role == "ingest" else links.sign_in)(token, st.context.url)
        view.show(render("settings.granted", name, role, link, token, links.local_only(link)), key="token")
        st.button("I have copied it", on_click=st.session_state.pop, args=("granted", None))


def _row(account: Account) -> None:
    """An admin cannot change their own row, so the team always keeps one."""
    own, key = account.name == request.member().name, account.name.encode().hex()
    with st.container(horizontal=True, vertical_alignment="center", key=f"account_{key}"):
        view.show(render("settings.account", account, own), key=f"about_{key}")
        if own:
            return
        if account.role != "ingest" and account.token_hash:
            changing = request.stored(f"role_{key}", account.role, partial(_set_role, account.name))
            st.selectbox(
                "Role",
                _ROLES,
                _ROLES.index(account.role),
                label_visibility="collapsed",
                width=130,
                **changing,
            )
        st.button(
            "New token",
            f"new_{key}_{(account.token_hash or '')[:8]}",
            "The old one stops working",
            _grant,
            (account.name, account.role, True),
        )
        st.button("Revoke", f"revoke_{key}", None, _revoke, (account.name,), disabled=not account.token_hash)


@by_admin
def _grant(name: str, role: Role, again: bool = False) -> None:
    st.session_state["granted"] = name, role, store().members.add(name, role, again=again)


@by_admin
def _add(kind: str, field: str) -> None:
    name = st.session_state[field].strip()
    if "granted" in st.session_state and name in ("", st.session_state["granted"][0]):
        return  # a second click
    if any(account.name.casefold() == name.casefold() for account in store().members.all()):
        raise InputError(f"{name} is already listed; use New token")
    _grant(name, st.session_state["member_role"] if kind == "member" else "ingest")


@by_admin
def _set_role(name: str, role: Role) -> None:
    store().members.set_role(name, role)


@by_admin
def _revoke(name: str) -> None:
    store().members.revoke(name)
    st.session_state.pop("granted", None)
