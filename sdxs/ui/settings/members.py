"""Who may sign in, and which programs may send."""

from typing import Any

import streamlit as st

from sdxs.errors import InputError
from sdxs.server import access, links
from sdxs.server.runtime import store
from sdxs.store.members import Account, Role
from sdxs.ui import view, visit
from sdxs.ui.render import render
from sdxs.ui.settings.roles import by_admin

_ROLES: tuple[Role, ...] = ("viewer", "operator", "admin")


def show() -> None:
    accounts = store().members.all()
    st.subheader("People", anchor=False)
    if access.signing_in():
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
    if accounts:
        with st.container(border=True):
            for account in accounts:
                _row(account)
    with st.form(kind, True, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(f"New {kind}'s name", max_chars=200, key=f"{kind}_name", width=320)
        if kind == "member":
            st.selectbox("Role", _ROLES, 1, key="member_role", width=140)
        st.form_submit_button(f"Add {kind}", on_click=_add, args=(kind,))
    name, role, token = st.session_state.get("granted", ("", "", ""))
    if token and (role == "ingest") == (kind == "program"):
        del st.session_state["granted"]
        link = (links.ingest if role == "ingest" else links.sign_in)(token, st.context.url)
        view.show(render("settings.granted", name, role, link, token, links.local_only(link)), key="token")


def _row(account: Account) -> None:
    """An admin cannot change their own row, so the team always keeps one."""
    own, key = account.name == visit.member().name, account.name.encode().hex()
    with st.container(horizontal=True, vertical_alignment="center", key=f"account_{key}"):
        view.show(render("settings.account", account, own), key=f"about_{key}")
        if own:
            return
        if account.role != "ingest" and account.token_hash:
            st.session_state[f"role_{key}"] = account.role
            changing: dict[str, Any] = {"on_change": _set_role, "args": (account.name, f"role_{key}")}
            st.selectbox(
                "Role", _ROLES, key=f"role_{key}", label_visibility="collapsed", width=130, **changing
            )
        st.button(
            "New token", f"new_{key}", "The old one stops working", _grant, (account.name, account.role, True)
        )
        st.button("Revoke", f"revoke_{key}", None, _revoke, (account.name,), disabled=not account.token_hash)


@by_admin
def _grant(name: str, role: Role, again: bool = False) -> None:
    st.session_state["granted"] = name, role, store().members.add(name, role, again=again)


@by_admin
def _add(kind: str) -> None:
    name = st.session_state[f"{kind}_name"].strip()
    if any(account.name.casefold() == name.casefold() for account in store().members.all()):
        raise InputError(f"{name} is already listed; use New token")
    _grant(name, st.session_state["member_role"] if kind == "member" else "ingest")


@by_admin
def _set_role(name: str, key: str) -> None:
    store().members.set_role(name, st.session_state[key])


@by_admin
def _revoke(name: str) -> None:
    store().members.revoke(name)
