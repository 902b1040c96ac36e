"""The stretch of a session that its timeline shows. The URL holds it, as `zoom=FIRST-LAST`."""

import re
from collections.abc import Callable

import streamlit as st

from sdxs.store import StoredSession


def _parse(text: str) -> range | None:
    found = re.fullmatch(r"(\d{1,9})-(\d{1,9})", text)
    return range(int(found[1]), int(found[2]) + 1) if found else None


def stretch(session: StoredSession, turn: int) -> range | None:
    """None for all of it. The stretch moves along where the message that the URL names has left it."""
    if not (chosen := _parse(st.query_params.get("zoom", ""))):
        return None
    if "turn" in st.query_params and turn not in chosen:
        start = max(0, turn - len(chosen) // 2)
        chosen = range(start, start + len(chosen))
        st.query_params["zoom"] = f"{chosen[0]}-{chosen[-1]}"
    return chosen if any(answer.index in chosen for answer in session.answers) else None


def or_else(jump: Callable[[str], object]) -> Callable[[str], None]:
    """The timeline's `on_pick`: a stretch, or "all", is zoomed to, and a message goes to `jump`."""

    def picked(value: str) -> None:
        if value == "all":
            st.query_params.pop("zoom", None)
        elif chosen := _parse(value):
            st.query_params["zoom"] = value
            turn = st.query_params.get("turn", "")
            if turn.isdecimal() and int(turn[:9]) not in chosen:
                jump(str(chosen.start))
        else:
            jump(value)

    return picked
