"""A list's filters and page. The URL holds them; the widgets only show and change it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from math import ceil
from typing import Any, get_args

import streamlit as st
from pydantic import ValidationError

from sdxs.protocol.archive import Severity
from sdxs.protocol.terms import Dimension, Trigger
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import view, words
from sdxs.ui.render import render

PAGE_SIZE = 25
_VERDICTS = {name: words.VERDICT[name] for name in ("confirmed", "false_alarm", "disputed")} | {
    "none": "No verdict yet"
}


def current() -> Filter:
    """A value that makes no sense is dropped from the URL, and the reader is told."""
    given = {name: st.query_params[name] for name in Filter.model_fields if st.query_params.get(name)}
    try:
        return Filter.model_validate(given)
    except ValidationError as error:
        for name in {str(problem["loc"][0]) for problem in error.errors()}:
            del st.query_params[name]
            st.toast(f"The link's {name} filter could not be read, and was left out.")
        return current()


def query(filter: Filter) -> dict[str, Any]:
    return filter.model_dump(mode="json", exclude_none=True)


def put(name: str, value: object) -> None:
    """Any other change leads back to the first page."""
    kept = {key: given for key, given in st.query_params.items() if key not in (name, "page")}
    st.query_params.from_dict(kept | ({name: str(value)} if value else {}))


def bound(name: str, value: object, to_url: Callable[[Any], object] = lambda value: value) -> dict[str, Any]:
    """The `key` and `on_change` of a widget that shows `value`, and writes a change to the URL as `name`."""
    key = f"url_{name}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: put(name, to_url(st.session_state[key]))}


def switch(label: str, name: str, options: dict[str, str]) -> str:
    """One of a few values, side by side. The first is the default, which the URL leaves out."""
    default = next(iter(options))
    value = given if (given := st.query_params.get(name, "")) in options else default
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bound(name, value, lambda chosen: chosen != default and chosen),
    )
    return value


def search(filter: Filter, placeholder: str) -> None:
    st.text_input(
        "Search",
        placeholder=placeholder,
        icon=":material/search:",
        max_chars=200,
        label_visibility="collapsed",
        **bound("search", filter.search or ""),
    )


def more(filter: Filter) -> None:
    with st.popover("Filter", icon=":material/filter_list:"):
        choices = store().lists.choices()
        left, right = st.container(width=520).columns(2)
        with left:
            _select(filter, "cause", list(Dimension))
            _select(filter, "trigger", list(Trigger))
            _select(filter, "outcome", list(words.OUTCOME))
            _select(filter, "verdict", list(_VERDICTS))
        with right:
            for name, options in choices.items():
                _select(filter, name, options)
            _select(filter, "severity", get_args(Severity))


def chips(filter: Filter, *shown_elsewhere: str) -> None:
    """The filters in force, each with a cross that takes it off."""
    active = {
        name: _describe(name, value)
        for name, value in filter
        if value is not None and name not in shown_elsewhere
    }
    if active:
        view.show(render("lists.chips", active), key="chips", on_pick=lambda name: put(name, None))


def offset() -> int:
    with suppress(ValueError):
        return min(max(0, int(st.query_params.get("page", "1")) - 1), 10**7) * PAGE_SIZE
    return 0


def pager(total: int) -> None:
    if not total and offset():  # the list has shrunk, or the link is old
        put("page", None)
        st.rerun()
    if (pages := ceil(total / PAGE_SIZE)) > 1:
        with st.container(horizontal_alignment="center"):
            st.pagination(pages, **bound("page", offset() // PAGE_SIZE + 1, lambda page: page > 1 and page))


def _select(filter: Filter, name: str, options: Sequence[str]) -> None:
    value = getattr(filter, name)
    st.selectbox(
        name.capitalize(),
        [*options, *([value] if value and value not in options else [])],
        index=None,
        placeholder="Any",
        format_func=lambda option: _describe(name, option),
        **bound(name, value),
    )


def _describe(name: str, value: Any) -> Any:
    if name == "trigger":
        return value.headline
    if name == "outcome":
        return words.OUTCOME[value][0]
    if name == "verdict":
        return _VERDICTS[value]
    if name == "like":
        return "the same trigger, tool and model"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, datetime) else str(value)
