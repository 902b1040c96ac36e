"""Whatever goes wrong with a provider, in plain words and without the key."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from sdxs.errors import SdxsError
from sdxs.wire.values import as_json, as_list, first, mapping

_STATUS = {
    401: "The key was refused. Check it, and that it is for this provider.",
    402: "The account has no credit left.",
    403: "The key is not allowed to use this model.",
    404: "There is no such model or address. Check the model's name and the address.",
    429: "The rate limit or the quota is used up. Wait a little, then try again.",
    529: "The provider is overloaded. Wait a little, then try again.",
}
_LASTING = ("invalid_", "context_length", "policy")  # in the kind of an error that comes inside a stream


class ProviderError(SdxsError):
    """The model gave no answer at all. `status` is the HTTP status, where there was one.

    A `transient` one may pass, after `retry_after` seconds if the provider named a time.
    `tokens` are those read and written, where the call was billed all the same.
    """

    def __init__(
        self,
        message: str,
        status: int | None = None,
        *,
        transient: bool = False,
        retry_after: float | None = None,
        tokens: tuple[int, int] = (0, 0),
    ) -> None:
        super().__init__(message)
        self.status, self.transient, self.retry_after, self.tokens = status, transient, retry_after, tokens


def place_of(client: Any) -> str:
    return urlsplit(str(client.base_url)).netloc.rpartition("@")[2]


def from_sdk(client: Any, sdk: Any, error: Any) -> ProviderError:
    if isinstance(error, sdk.APITimeoutError):
        return ProviderError(f"{place_of(client)} did not answer in time.", transient=True)
    if isinstance(error, sdk.APIConnectionError):
        text = f"The connection to {place_of(client)} failed. Is the server running?"
        return ProviderError(text, transient=True)
    if (status := getattr(error, "status_code", 200)) == 200:
        return in_stream(client, error.body)
    what = _STATUS.get(status, "The provider failed." if status >= 500 else "The request was refused.")
    return ProviderError(
        what + ("" if status == 401 else _quoted(client, error.body)),  # a 401 echoes the key
        status,
        transient=status in (408, 429) or status >= 500,
        retry_after=_wait(error.response.headers),
    )


def in_stream(client: Any, body: object) -> ProviderError:
    kind = str(first(mapping(_inner(body)), "code", "type"))
    lasting = kind in ("400", "402", "403") or any(mark in kind for mark in _LASTING)
    return ProviderError("The provider failed." + _quoted(client, body), transient=not lasting)


def complaint(body: object) -> str:
    """The provider's own words. Gemini puts its error in a list, and Mistral an object in its message."""
    said = _inner(body)
    said = first(said, "message", "detail") if isinstance(said, dict) else said
    return said if isinstance(said, str) else as_json(said) if said else ""


def _inner(body: object) -> object:
    error = next(iter(as_list(body)), None)
    return mapping(error).get("error") or error


def _quoted(client: Any, body: object) -> str:
    said = complaint(body).strip()
    if isinstance(client.api_key, str) and client.api_key:
        said = said.replace(client.api_key, "[key]")
    return f" {place_of(client)} said: {said[:300]}" if said and not said.startswith("<") else ""


def _wait(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if 0 <= (seconds := float(headers.get(name, "")) / per_second) < float("inf"):
                return seconds
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
