"""Models behind the OpenAI and Anthropic SDKs: one call in, one `Message` out, and plain errors."""

import os
import re
from datetime import UTC, datetime
from typing import Any

from sdxs.chat.providers import errors
from sdxs.chat.providers.base import STOPPED, Provider, StreamState, ToolSpec
from sdxs.chat.providers.errors import ProviderError
from sdxs.chat.providers.presets import KINDS, PRESETS, ModelChoice, endpoint
from sdxs.chat.providers.sdk import SdkProvider, sdk_of
from sdxs.errors import InputError
from sdxs.wire.values import Json, moment

__all__ = [
    "KINDS",
    "PRESETS",
    "STOPPED",
    "ModelChoice",
    "Provider",
    "ProviderError",
    "StreamState",
    "ToolSpec",
    "connect",
    "from_client",
    "list_models",
]

_SILENCE_SECONDS = 600  # a model may think for minutes before its first word
_LIST_SECONDS = 4
_NO_CHAT = re.compile(
    r"embed|rerank|moderation|whisper|transcribe|realtime|dall-e|imagen|gpt-image|chatgpt-image"
    r"|\b(?:tts|sora|veo|audio|aqa|babbage|davinci)\b"
)


def connect(
    kind: str, model: str, key: str | None = None, base_url: str | None = None, **options: Any
) -> Provider:
    """A model of one of the `KINDS`.

    The environment's key goes only to the provider, or to `SDXS_<KIND>_UPSTREAM`; never to `base_url`.
    """
    if kind in KINDS and not model.strip():
        raise InputError("model: name the model to use")
    return SdkProvider(_client(kind, key, base_url, _SILENCE_SECONDS), kind, model.strip(), **options)


def from_client(client: object, model: str, **options: Any) -> Provider:
    """A model behind an `openai.OpenAI` or `anthropic.Anthropic` client that is already set up."""
    vendors = {cls.__module__.partition(".")[0] for cls in type(client).__mro__} & {"openai", "anthropic"}
    if vendors and not any(cls.__name__ == "AsyncAPIClient" for cls in type(client).__mro__):
        return SdkProvider(client, vendors.pop(), model, **options)
    raise InputError(
        f"client: expected a synchronous OpenAI or Anthropic client, not {type(client).__name__}"
    )


def list_models(kind: str, key: str | None = None, base_url: str | None = None) -> list[str]:
    """The chat models that a server offers today, newest first. Empty where it keeps no list."""
    with _client(kind, key, base_url, _LIST_SECONDS) as client:
        if kind == "azure":
            return []  # it lists its catalogue, but is called by the names of one's deployments
        try:
            page = client.models.list(**({"limit": 1000} if kind == "anthropic" else {}))
            models = [model.model_dump(mode="json", warnings=False) for model in page.data]
            models.sort(key=lambda model: -_time(model.get("created") or model.get("created_at"), 0))
            return list(dict.fromkeys(m["id"].removeprefix("models/") for m in models if _chats(m)))
        except sdk_of(kind).APIError as error:
            if getattr(error, "status_code", None) in (404, 405, 501):
                return []
            raise errors.from_sdk(client, sdk_of(kind), error) from None
        except (AttributeError, LookupError, TypeError, ValueError):  # the SDKs do not validate replies
            return []


def _chats(model: Json) -> bool:
    gone = _time(model.get("shutdown_date"), float("inf")) <= datetime.now(UTC).timestamp()
    return not (gone or model.get("lifecycle") == "retired" or _NO_CHAT.search(model["id"]))


def _time(value: object, otherwise: float) -> float:
    return time.timestamp() if (time := moment(value)) else otherwise


def _client(kind: str, key: str | None, base_url: str | None, seconds: float) -> Any:
    address, key = endpoint(kind, key, base_url)
    sdk, headers = sdk_of(kind), {}
    if base_url or kind != sdk.__name__:  # the SDK would add the environment's own, which may hold a key
        lines = os.environ.get(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in lines if ":" in line]
        headers = {name: sdk.Omit() for name in (*names, "OpenAI-Organization", "OpenAI-Project")}
    if address.startswith("http://"):  # llama-server hangs up after a stream, and does not say so
        headers["Connection"] = "close"
    settings = {
        "api_key": key or "no-key-needed",
        "base_url": address,
        "default_headers": headers,
        "timeout": sdk.Timeout(seconds, connect=min(5, seconds)),
        "max_retries": 0,
    }
    return sdk.Anthropic(**settings, open_telemetry=False) if kind == "anthropic" else sdk.OpenAI(**settings)
