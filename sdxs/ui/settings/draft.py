"""The profile that one visitor is editing, and how two profiles differ."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import streamlit as st

from sdxs.checks import catalog
from sdxs.errors import InputError
from sdxs.oracles import oracle
from sdxs.protocol.profile import Profile
from sdxs.protocol.terms import Trigger
from sdxs.server.runtime import store
from sdxs.ui import request

Data = dict[str, Any]
LEVELS = {"off": "Off", "WARN": "WARN", "found": "As found", "FAIL": "FAIL"}


@dataclass(frozen=True)
class Difference:
    what: str
    before: str
    after: str


def current() -> Profile:
    """The active profile, until something is changed. A draft is kept for its browser."""
    if "profile_draft" not in st.session_state:
        kept = store().options.get(f"draft {request.browser()}")
        st.session_state["profile_draft"] = Profile.parse(kept) if kept else None
    draft: Profile | None = st.session_state["profile_draft"]
    return draft or store().profiles.active()


def replace(profile: Profile | None) -> None:
    for spec in catalog.refuse_typos(profile).sdxs.oracles if profile else ():
        if spec.kind != "file":  # which is built only where there is a folder
            oracle(spec)
        elif not (isinstance(spec.value, str) and spec.value):
            raise InputError("oracle: a file oracle needs a file's name")
    same = profile and profile.version == store().profiles.active().version
    store().options.set(f"draft {request.browser()}", profile.compact() if profile and not same else None)
    st.session_state["profile_draft"] = None if same else profile


def edit(change: Callable[[Data], object]) -> None:
    data = current().model_dump(mode="json")
    change(data)
    replace(Profile.load(data))


def control(key: str, value: object, change: Callable[[Data, Any], object]) -> dict[str, Any]:
    """The arguments of a widget that shows `value`, and writes what is entered into the draft."""
    key = f"profile_{key}"
    st.session_state[key] = value
    changed = request.writes(lambda: edit(lambda data: change(data, st.session_state[key])))
    return {"key": key, "on_change": changed, "disabled": not request.can_write()}


def field(path: str, read: Callable[[Any], object] = lambda entered: entered) -> dict[str, Any]:
    """`control` for the value at a dotted path."""
    *outer, name = path.split(".")

    def holder(data: Data) -> Data:
        for key in outer:
            data = data[key]
        return data

    value = holder(current().model_dump(mode="json"))[name]
    return control(path, value, lambda data, entered: holder(data).update({name: read(entered)}))


def level(profile: Profile, trigger: Trigger) -> str:
    return str(profile.sdxs.levels.get(trigger, "found")) if trigger in profile.enabled else "off"


def set_level(trigger: Trigger, data: Data, chosen: str) -> None:
    """The triggers keep the protocol's order, so that undoing a change gives the same version."""
    dimension = trigger.dimension
    listed = set(data["triggers"].get(dimension, ()))
    if dimension not in data["integrity_dimensions"]:
        listed = set()
        data["integrity_dimensions"].append(dimension)
    listed = listed - {trigger} if chosen == "off" else listed | {trigger}
    data["triggers"][dimension] = [known for known in Trigger if known in listed]
    data["sdxs"]["levels"].pop(trigger, None)
    if chosen in ("WARN", "FAIL"):
        data["sdxs"]["levels"][trigger] = chosen


def differences(old: Profile, new: Profile) -> list[Difference]:
    found = [
        Difference(trigger.headline, LEVELS[level(old, trigger)], LEVELS[level(new, trigger)])
        for trigger in Trigger
        if level(old, trigger) != level(new, trigger)
    ]
    shown_above: Any = {"triggers": True, "sdxs": {"levels"}}
    return [*found, *_differing("", *(p.model_dump(mode="json", exclude=shown_above) for p in (old, new)))]


def _differing(name: str, old: object, new: object) -> Iterator[Difference]:
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        before, after = old or {}, new or {}
        for key in before | after:
            yield from _differing(f"{name}.{key}".lstrip("."), before.get(key), after.get(key))
    elif old != new and (old, new) not in ((None, False), (False, None)):
        if isinstance(old, list) and isinstance(new, list):
            gone, added = [x for x in old if x not in new], [x for x in new if x not in old]
            old, new = (gone, added) if gone or added else (old, new)
        yield Difference(name.removeprefix("sdxs."), _written(old), _written(new))


def _written(value: object) -> str:
    if isinstance(value, list):
        items = [_written(item) for item in value]
        return (" " if all(item.endswith((".", "!", "?")) for item in items) else "; ").join(items)
    if isinstance(value, dict):
        value = {key: part for key, part in value.items() if part or key == "value"}
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
