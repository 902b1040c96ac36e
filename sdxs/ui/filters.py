"""A list's filters and page. The URL holds them; the widgets only show and change it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from math import ceil
from typing import Any, TypeVar, get_args

import streamlit as st
from pydantic import ValidationError

from sdxs.checks import catalog
from sdxs.protocol.archive import Severity
from sdxs.protocol.terms import Dimension, Trigger
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.store.trends import LONGEST_RUN, Scope
from sdxs.ui import view, words
from sdxs.ui.render import render

_Filters = TypeVar("_Filters", Filter, Scope)
PAGE_SIZE = 25
_VERDICTS = {name: words.VERDICT[name] for name in ("confirmed", "false_alarm", "disputed")} | {
    "none": "No verdict yet"
}


def current() -> Filter:
    return from_url(Filter)


def from_url(kind: type[_Filters]) -> _Filters:
    """A value that makes no sense is dropped from the URL, and the reader is told."""
    given = {name: st.query_params[name] for name in kind.model_fields if st.query_params.get(name)}
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        for name in {str(problem["loc"][0]) for problem in error.errors()}:
            del st.query_params[name]
            st.toast(f"The link's {name} filter could not be read, and was left out.")
        return from_url(kind)


def query(filter: Filter | Scope) -> dict[str, Any]:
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
            select(filter, "cause", list(Dimension))
            select(filter, "trigger", list(Trigger))
            select(filter, "rule", sorted(catalog.all_rules()))
            select(filter, "outcome", list(words.OUTCOME))
            select(filter, "verdict", list(_VERDICTS))
            select(filter, "severity", get_args(Severity))
        with right:
            for name, options in choices.items():
                select(filter, name, options)
            marked = bound("missed", bool(filter.missed), lambda on: on and "true")
            st.toggle("Has a missed fault", help="Someone marked a fault that no check found.", **marked)


def chips(filter: Filter | Scope, *shown_elsewhere: str) -> None:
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


def select(filter: Filter | Scope, name: str, options: Sequence[str]) -> None:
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
    if name == "rule" and (known := catalog.all_rules().get(value)):
        return known.title
    if name == "outcome":
        return words.OUTCOME[value][0]
    if name == "verdict":
        return _VERDICTS[value]
    if name == "like":
        return "the same trigger, tool and model"
    if name == "run":
        return f"after {words.count(value, 'rejection')}{' or more' * (value == LONGEST_RUN)} in a row"
    if name == "imported":
        return "in one import"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, datetime) else str(value)
