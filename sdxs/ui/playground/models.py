"""Choosing a model. Only an admin types an address, and a typed key lives in this process's memory alone."""

import os
from contextlib import suppress

import streamlit as st

from sdxs.chat import providers
from sdxs.errors import InputError
from sdxs.server.runtime import store
from sdxs.ui import visit
from sdxs.ui.playground.desk import Model

_EXAMPLES = {"openai": "gpt-5-mini", "anthropic": "claude-sonnet-4-5", "compatible": "llama3.2"}
_NAMES = providers.KINDS | {"compatible": "Ollama or other"}
_keys: dict[tuple[str, str, str], str] = {}  # by member, provider and address: a key goes nowhere else


def setting(name: str) -> str:
    """From the environment, or else from Streamlit's secrets."""
    if value := os.environ.get(name):
        return value
    with suppress(FileNotFoundError):
        return str(st.secrets.get(name, ""))
    return ""


def default() -> Model:
    """The model last used, or else the one that the server's settings name."""
    if last := store().options.get("playground_model"):
        return Model(**last)
    address, provider = setting("SDXS_PLAYGROUND_ADDRESS"), setting("SDXS_PLAYGROUND_PROVIDER")
    if provider not in providers.KINDS:
        keyed = (kind for kind in ("openai", "anthropic") if setting(f"{kind.upper()}_API_KEY"))
        provider = "compatible" if address else next(keyed, "openai")
    return Model(provider=provider, name=setting("SDXS_PLAYGROUND_MODEL"), address=address)


def addresses() -> list[str]:
    """Those that an admin has set."""
    known = (*store().options.get("provider_addresses", []), setting("SDXS_PLAYGROUND_ADDRESS"))
    return list(dict.fromkeys(filter(None, known)))


def connect(model: Model) -> providers.Provider:
    return providers.connect(model.provider, model.name, key=_key(model), base_url=model.address or None)


def fields(model: Model, form: str) -> None:
    """The widgets that `chosen` reads."""
    provider = st.segmented_control(
        "Provider",
        list(_NAMES),
        default=model.provider,
        format_func=_NAMES.__getitem__,
        required=True,
        key=f"{form}_provider",
        help="Other: llama.cpp, vLLM, or any server that speaks OpenAI's API.",
    )
    provider = provider or model.provider
    if provider == "compatible" and visit.member().can("admin"):
        st.text_input(
            "Address", model.address, key=f"{form}_address", placeholder="http://localhost:11434/v1"
        )
    elif provider == "compatible":
        known = addresses()
        place = known.index(model.address) if model.address in known else 0
        st.selectbox(
            "Address", known, place, key=f"{form}_address", placeholder="An admin has to add one first"
        )
    name, key = st.columns(2)
    same = provider == model.provider
    name.text_input(
        "Model",
        model.name if same else "",
        key=f"{form}_{provider}",
        placeholder=f"such as {_EXAMPLES[provider]}",
    )
    address = (st.session_state.get(f"{form}_address") or "") if provider == "compatible" else ""
    has_key = _key(Model(provider=provider, address=address))
    key.text_input(
        "API key",
        key=f"{form}_{provider}_key",
        type="password",
        autocomplete="off",
        placeholder="Already set" if has_key else "Optional" if provider == "compatible" else "",
        help="Kept in memory until the app stops. It is never stored or logged.",
    )


def chosen(form: str) -> Model:
    """The model that the widgets describe, once it is known to be usable."""
    state = st.session_state
    provider = state[f"{form}_provider"]
    address = (state.get(f"{form}_address") or "").strip() if provider == "compatible" else ""
    model = Model(provider=provider, name=state.get(f"{form}_{provider}", "").strip(), address=address)
    if address and address not in addresses() and not visit.member().can("admin"):
        raise InputError("only an admin can set a provider's address")
    typed = state.get(f"{form}_{provider}_key", "").strip()
    providers.connect(provider, model.name, key=typed or _key(model), base_url=address or None)
    if typed:
        _keys[visit.member().name, provider, address] = typed
    if address:
        store().options.set("provider_addresses", list(dict.fromkeys([address, *addresses()]))[:20])
    store().options.set("playground_model", model.model_dump())
    return model


def _key(model: Model) -> str:
    own = _keys.get((visit.member().name, model.provider, model.address), "")
    if own or model.provider != "compatible":
        return own or setting(f"{model.provider.upper()}_API_KEY")
    return setting("SDXS_PLAYGROUND_KEY") if model.address == setting("SDXS_PLAYGROUND_ADDRESS") else ""
