"""Choosing a model. Only an admin types an address, and a typed key lives in this process's memory alone."""

import os
from contextlib import suppress

import streamlit as st

from sdxs.chat import providers
from sdxs.chat.providers import PRESETS, ModelChoice
from sdxs.chat.providers.presets import own_address
from sdxs.errors import InputError
from sdxs.server.runtime import process, store
from sdxs.ui import parts, request, view

_NAMES = providers.KINDS | {"compatible": "Other (OpenAI-compatible)"}
_LIST_SECONDS = 600  # for which a server's list of models is kept
_FAULT_SECONDS = 20  # and its failure to give one


def setting(name: str) -> str:
    """From the environment, or else from Streamlit's secrets."""
    if value := os.environ.get(name):
        return value
    with suppress(FileNotFoundError):
        return str(st.secrets.get(name, ""))
    return ""


def addresses() -> list[str]:
    """Those that an admin has set."""
    known = (*store().options.get("provider_addresses", []), setting("SDXS_PLAYGROUND_ADDRESS"))
    return list(dict.fromkeys(filter(None, known)))


def held_key(model: ModelChoice) -> str:
    """The key that this member typed for that address, or else the server's own for it."""
    if own := process.keys.get((request.member().name, model.provider, model.address)):
        return own
    if model.address:
        return setting("SDXS_PLAYGROUND_KEY") if model.address == setting("SDXS_PLAYGROUND_ADDRESS") else ""
    preset = PRESETS.get(model.provider)
    return setting(preset.key_variable) if preset and preset.key_variable else ""


def keyed_provider() -> str:
    """The first for which there is a key."""
    return next((kind for kind in PRESETS if held_key(ModelChoice(provider=kind))), "openai")


def remember(model: ModelChoice, key: str) -> None:
    """Keep a typed key in memory, and offer the address to the other members."""
    if key != held_key(model):
        process.keys[request.member().name, model.provider, model.address] = key  # for no other address
    if model.address:
        store().options.set("provider_addresses", list(dict.fromkeys([model.address, *addresses()]))[:20])


def connect(model: ModelChoice, key: str = "") -> providers.Provider:
    return providers.connect(model.provider, model.name, key or held_key(model), model.address or None)


def fields(model: ModelChoice, form: str) -> None:
    """The widgets that `typed` reads. They begin as `model`."""
    kinds = list(_NAMES)
    left, right = st.columns(2)
    provider = left.selectbox(
        "Provider",
        kinds,
        kinds.index(model.provider) if model.provider in kinds else 0,
        format_func=_NAMES.__getitem__,
        key=f"{form}_provider",
        help="Other: llama.cpp, vLLM, Mistral, or any server that speaks OpenAI's API.",
    )
    model = model if provider == model.provider else ModelChoice(provider=provider)
    if PRESETS[provider].example:
        _address_field(model, f"{form}_{provider}")
    place, needed = _place(form), PRESETS[provider].key_variable
    right.text_input(
        "API key",
        key=f"{form}_{provider}_key",
        type="password",
        autocomplete="off",
        placeholder="Already set" if held_key(place) else "Paste it here" if needed else "Optional",
        help="Kept in memory until the app stops. It is never stored or logged.",
    )
    _model_field(model.name, form)


def typed(form: str) -> tuple[ModelChoice, str]:
    """What the widgets describe, and its key: typed now, held in memory, or the server's. Nothing is kept."""
    place, state = _place(form), st.session_state
    if place.address and place.address not in addresses() and not request.member().can("admin"):
        raise InputError("only an admin can set a provider's address")
    key = state.get(f"{form}_{place.provider}_key", "").strip() or held_key(place)
    return place.model_copy(update={"name": typed_name(form)}), key


def typed_name(form: str) -> str:
    state, own = st.session_state, f"{form}_{_place(form).provider}"
    return (state.get(f"{own}_listed" if state.get(f"{own}_lists") else own) or "").strip()


def _place(form: str) -> ModelChoice:
    provider = st.session_state[f"{form}_provider"]
    address = st.session_state.get(f"{form}_{provider}_address") or ""
    return ModelChoice(provider=provider, address=address.strip())


def _address_field(model: ModelChoice, form: str) -> None:
    own, key, state = own_address(model.provider), f"{form}_address", st.session_state
    if request.member().can("admin"):
        st.text_input("Address", model.address, key=key, placeholder=own or PRESETS[model.provider].example)
    else:
        known = [""] * bool(own) + addresses()
        st.selectbox(
            "Address",
            known,
            known.index(model.address) if model.address in known else 0,
            format_func=lambda address: address or own,
            key=key,
            placeholder="An admin has to add one first",
        )
    if state.get(f"{key}_before") not in (None, "", state[key]):
        state[f"{form}_key"] = ""  # it was typed for the other address, and the list would take it here
    state[f"{key}_before"] = state[key]


def _model_field(first: str, form: str) -> None:
    """A list where the server gives one, which still takes any name; otherwise a plain field."""
    state, provider = st.session_state, _place(form).provider
    own, names, note = f"{form}_{provider}", list[str](), ""
    try:
        model, key = typed(form)
        first = model.name or first
        names, note = _listed(provider, key, model.address)
    except InputError as error:
        note = "" if "needs one" in str(error) else str(error)  # the empty field says so itself
    state[f"{own}_lists"] = bool(names)
    if names:
        options = list(dict.fromkeys([first, *names] if first and first not in names else names))
        st.selectbox(
            "Model",
            options,
            options.index(first) if first else None,
            key=f"{own}_listed",
            accept_new_options=True,
            placeholder="Choose a model, or type its name",
        )
    else:
        keyless = PRESETS[provider].key_variable and not (held_key(_place(form)) or state.get(f"{own}_key"))
        hint = "Give the key to see the models" if keyless else "The model's name"
        st.text_input(
            "Model", first, key=own, placeholder="Your deployment's name" if provider == "azure" else hint
        )
    if note:
        view.show(parts.notice(note[:1].upper() + note[1:], "warn"), key=f"{form}_unlisted")


@st.cache_data(ttl=_FAULT_SECONDS, max_entries=50, show_spinner=False)
def _listed(provider: str, key: str, address: str) -> tuple[list[str], str]:
    """The server's models, or why it gave none."""
    try:
        return _models(provider, key, address, own_address(provider)), ""
    except providers.ProviderError as error:
        return [], str(error)


@st.cache_data(ttl=_LIST_SECONDS, max_entries=50, show_spinner="Asking for the models…")
def _models(provider: str, key: str, address: str, own: str) -> list[str]:
    return providers.list_models(provider, key, address or None)
