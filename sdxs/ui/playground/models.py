"""The playground's choice of a model, which is remembered for the next chat."""

from collections.abc import Callable

import streamlit as st

from sdxs.chat.providers import PRESETS, ModelChoice
from sdxs.chat.providers.presets import endpoint
from sdxs.errors import InputError
from sdxs.server.runtime import store
from sdxs.ui import parts, request, view
from sdxs.ui.models import connect, fields, keyed_provider, remember, setting, typed, typed_name

__all__ = ["button", "connect", "default", "fields", "setting"]


def default() -> ModelChoice:
    """The model last used, or else the one that the server's settings name."""
    if last := store().options.get("playground_model"):
        return ModelChoice(**last)
    address, provider = setting("SDXS_PLAYGROUND_ADDRESS"), setting("SDXS_PLAYGROUND_PROVIDER")
    if provider not in PRESETS:
        provider = "compatible" if address else keyed_provider()
    return ModelChoice(provider=provider, name=setting("SDXS_PLAYGROUND_MODEL"), address=address)


def button(label: str, form: str, use: Callable[[ModelChoice], object]) -> None:
    """Hands `use` the model that the form's fields describe, or says beside them what is missing."""

    @request.writes
    def clicked() -> None:
        try:
            model = _chosen(form)
        except InputError as error:
            st.session_state[f"{form}_missing"] = str(error)
        else:
            use(model)

    if missing := st.session_state.pop(f"{form}_missing", ""):
        view.show(parts.notice(missing[:1].upper() + missing[1:], "fail"), key=f"{form}_notice")
    st.button(label, type="primary" if typed_name(form) else "secondary", on_click=clicked)


def _chosen(form: str) -> ModelChoice:
    """The model that the widgets describe, once it is known to be usable."""
    model, key = typed(form)
    endpoint(model.provider, key, model.address)  # what is missing is named in the fields' order
    connect(model, key)
    remember(model, key)
    store().options.set("playground_model", model.model_dump())
    return model
