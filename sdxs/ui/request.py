"""One person's visit: who they are, what they may do, what went wrong, and what has changed meanwhile."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import wraps
from hashlib import blake2b
from typing import Any, ParamSpec

import streamlit as st

from sdxs.errors import InputError, SdxsError
from sdxs.server.access import BROWSER, Member, member_of
from sdxs.server.runtime import store
from sdxs.store import StoredSession
from sdxs.ui import parts, view
from sdxs.ui.render import render

_Arguments = ParamSpec("_Arguments")
POLL_SECONDS = 2


def member() -> Member:
    return member_of(st.context.headers)


def can_write() -> bool:
    return member().can("operator")


def author() -> str:
    """The signed-in name; where nobody signs in, the one last typed in this browser."""
    typed = st.session_state.get("author", "").strip()  # its own callback may run after another's
    return member().name or typed or store().options.get(f"author {browser()}") or "anonymous"


def browser() -> str:
    return st.context.cookies.get(BROWSER, "")[:100]


def stored(key: str, value: object, write: Callable[[Any], object]) -> dict[str, Any]:
    """The `key` and `on_change` of a widget whose default is a stored value, and which writes a change of it.

    Each value gets a widget of its own. A browser sends every widget's value with each click, and an old one
    must not be taken for a change.
    """
    key = f"{key}_{blake2b(repr(value).encode(errors='replace'), digest_size=6).hexdigest()}"

    def changed() -> None:
        if (chosen := st.session_state[key]) != value:
            write(chosen)

    return {"key": key, "on_change": writes(changed)}


def utc_offset() -> timedelta:
    return -timedelta(minutes=st.context.timezone_offset or 0)


def writes(action: Callable[_Arguments, object]) -> Callable[_Arguments, None]:
    """For a callback that changes the store: it needs an operator, and its error is shown on the page."""

    @wraps(action)
    def guarded(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        try:
            if not can_write():
                raise InputError("a viewer can only read")
            action(*args, **kwargs)
        except SdxsError as error:
            st.session_state["refusal"] = f"This was not saved: {error}"

    return guarded


@contextmanager
def showing_errors() -> Iterator[None]:
    """Shows our own errors at the top of the page, in plain words."""
    top = st.empty()
    problem = st.session_state.pop("refusal", "")
    try:
        yield
    except SdxsError as error:
        problem = f"This page cannot be shown: {error}"
    if problem:
        with top:
            view.show(parts.notice(problem, "fail"), key="problem")


def sign_out_link() -> None:
    if (who := member()).name:
        view.show(render("basics.signed_in", who), key="signed_in")


def follow(session_id: str | None = None) -> tuple[object, ...]:
    """Runs the page again whenever the store, or that session, changes. Call it before reading either."""
    change_marker = store().overview.change_marker(session_id)

    @st.fragment(run_every=POLL_SECONDS)
    def watch() -> None:
        if st.session_state.pop("just_drawn", False):
            return
        try:
            changed = store().overview.change_marker(session_id) != change_marker
        except SdxsError:
            return  # the page stands as it is while the database is away
        if changed:
            st.rerun()

    st.session_state["just_drawn"] = True
    watch()
    return change_marker


def followed_session(id: str) -> StoredSession:
    """A session that is kept up to date, and read again only when it has changed."""
    stamp = (id, follow(id))
    if st.session_state.get("loaded", (None,))[0] != stamp:
        st.session_state["loaded"] = (stamp, store().session(id))
    session: StoredSession = st.session_state["loaded"][1]
    return session


def turn(session: StoredSession, default: int) -> int:
    """The message that the URL names."""
    given = st.query_params.get("turn", "")
    wanted = int(given) if given.isdecimal() and len(given) < 10 else default
    return max(0, min(wanted, len(session.messages) - 1))


def go_to_turn(index: int | str | None) -> None:
    if index is None:
        st.query_params.pop("turn", None)
    else:
        st.query_params["turn"] = str(index)
