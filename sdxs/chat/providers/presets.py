"""The providers that can be chosen by name: where each is, and which variable holds its key."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from sdxs import settings
from sdxs.errors import InputError
from sdxs.protocol.record import Record, Text


class Preset(NamedTuple):
    name: str
    home: str = ""  # empty where everyone has an address of their own
    key_variable: str = ""  # empty where it needs no key
    example: str = ""  # of an address, where one may be typed
    path: str = ""  # of its API, which is added to an address that has none


PRESETS = {
    "openai": Preset("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": Preset("Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "gemini": Preset("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "deepseek": Preset("DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "azure": Preset(
        "Azure OpenAI", "", "AZURE_OPENAI_API_KEY", "https://NAME.openai.azure.com", "/openai/v1"
    ),
    "ollama": Preset("Ollama", "http://localhost:11434/v1", "", "http://localhost:11434", "/v1"),
    "compatible": Preset("OpenAI-compatible address", example="http://localhost:8000/v1"),
}
KINDS = {kind: preset.name for kind, preset in PRESETS.items()}


class ModelChoice(Record):
    provider: str = "openai"
    name: Text = ""
    address: Text = ""  # empty for the provider's own


def own_address(kind: str) -> str:
    """The only address that gets the environment's key. Empty where the provider has none."""
    if kind == "compatible":
        return ""
    home = os.environ.get("AZURE_OPENAI_ENDPOINT", "") if kind == "azure" else PRESETS[kind].home
    return settings.get(f"{kind.upper()}_UPSTREAM", home)


def endpoint(kind: str, key: str | None, base_url: str | None) -> tuple[str, str]:
    """The address to call, and the key to send there, which may be empty."""
    if kind not in PRESETS:
        raise InputError(f"provider: {kind[:40]!r} is not one of {', '.join(PRESETS)}")
    preset, key = PRESETS[kind], (key or "").strip()
    if not (address := base_url or own_address(kind)):
        raise InputError(f"address: this provider needs one, such as {preset.example}")
    if not base_url and preset.key_variable:
        key = key or os.environ.get(preset.key_variable, "").strip()
    if preset.key_variable and not key and (kind == "azure" or address == preset.home):
        variable = "" if base_url else f", or set {preset.key_variable}"
        raise InputError(f"key: {preset.name} needs one; give it{variable}")
    if not (key.isascii() and key.isprintable()):
        raise InputError("key: it holds characters that no key has; copy it again")
    address = check_address(address).rstrip("/")
    path = urlsplit(address).path
    return (address + preset.path.removeprefix(path) if preset.path.startswith(path) else address), key


def check_address(address: str) -> str:
    try:
        parts = urlsplit(address := address.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not address.isprintable() or " " in address:
        raise InputError("address: write it like http://localhost:11434/v1")
    if parts.username or parts.query:
        raise InputError("address: leave passwords and keys out of it; the key is given apart")
    return address
