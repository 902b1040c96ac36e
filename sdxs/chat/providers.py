"""Models behind the OpenAI and Anthropic SDKs: one call in, one `Message` out, and plain errors."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import import_module
from threading import Event
from typing import Any, ClassVar
from urllib.parse import urlsplit

from sdxs.chat.vendors import for_anthropic, for_openai
from sdxs.errors import InputError, SdxsError
from sdxs.protocol.messages import Message, ToolCall
from sdxs.wire.values import Json, count

KINDS = {"openai": "OpenAI", "anthropic": "Anthropic", "compatible": "OpenAI-compatible address"}
STOPPED = "Stopped by the operator"
_HOMES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_CUT: dict[str | None, str] = {
    **dict.fromkeys(("length", "max_tokens"), "The answer reached the token limit"),
    **dict.fromkeys(("content_filter", "refusal"), "The provider's content filter stopped the answer"),
    "model_context_window_exceeded": "The model's context is full",
    None: "The stream ended before the answer did",
}
_STATUS = {
    401: "The key was refused. Check it, and that it is for this provider.",
    403: "The key is not allowed to use this model.",
    404: "There is no such model or address. Check the model's name and the address.",
    429: "The rate limit or the quota is used up. Wait a little, then try again.",
    529: "The provider is overloaded. Wait a little, then try again.",
}


class ProviderError(SdxsError):
    """The model gave no answer at all. `status` is the HTTP status, where there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json  # a JSON Schema


@dataclass
class Draft:
    """What a stream has brought so far, besides its text."""

    calls: dict[int, dict[str, str]] = field(default_factory=dict)
    stop: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Provider(ABC):
    """A model. `options` go into each request as they are: `temperature`, `seed`, `max_tokens`…"""

    def __init__(self, model: str, **options: Any) -> None:
        self.model = model
        self.options = options

    def reply(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec] = (),
        *,
        on_text: Callable[[str], None] | None = None,
        cancel: Event | None = None,
        json_schema: Json | None = None,
        **options: Any,
    ) -> Message:
        """The next answer. One that is cut short keeps what arrived, and says why in `interrupted`."""
        draft, pieces, cut = Draft(), [], None
        stream: Any = self._stream(context, tools, json_schema, self.options | options, draft)
        try:
            with closing(stream):
                for piece in stream:
                    pieces.append(piece)
                    if piece and on_text:
                        on_text(piece)
                    if cancel and cancel.is_set() and draft.stop is None:
                        cut = STOPPED
                        break
        except ProviderError as error:
            if not any(pieces):
                raise
            cut = None if draft.stop else str(error)
        text, cut = "".join(pieces), cut or _CUT.get(draft.stop)
        calls = () if cut else tuple(ToolCall(**call) for call in draft.calls.values())  # never half a call
        if not text.strip() and not calls:
            raise ProviderError(f"{cut}, and nothing arrived." if cut else "The model's answer was empty.")
        return Message(
            role="assistant",
            text=text,
            tool_calls=calls,
            model=self.model,
            time=datetime.now(UTC),
            input_tokens=draft.input_tokens,
            output_tokens=draft.output_tokens,
            interrupted=cut,
        )

    def ask(
        self, system: str, user: str, json_schema: Json | None = None, max_tokens: int = 1024
    ) -> tuple[str, int]:
        """One question in a clean context: the whole answer, and the tokens read and written."""
        context = [Message(role="system", text=system), Message(role="user", text=user)]
        answer = self.reply(context, json_schema=json_schema, max_tokens=max_tokens)
        if answer.interrupted:
            raise ProviderError(answer.interrupted)
        tokens = (answer.input_tokens or 0) + (answer.output_tokens or 0)
        return answer.text, tokens or len(system + user + answer.text) // 4

    @abstractmethod
    def _stream(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        draft: Draft,
    ) -> Iterator[str]:
        """Yield each event's text, empty for an event with none, and fill in `draft`."""


class _Sdk(Provider):
    kind: ClassVar[str]

    def __init__(self, client: Any, model: str, **options: Any) -> None:
        super().__init__(model, **options)
        self._client = client

    def _stream(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        draft: Draft,
    ) -> Iterator[str]:
        sdk = import_module(self.kind)
        try:
            with self._open(context, tools, schema, options) as events:
                for event in events:
                    yield self._read(event, draft)
        except sdk.APIError as error:
            raise self._plain(sdk, error) from None
        except (AttributeError, TypeError, ValueError):  # the SDKs do not validate replies
            raise ProviderError(f"{self._place} does not speak the {KINDS[self.kind]} API.") from None

    @property
    def _place(self) -> str:
        return urlsplit(str(self._client.base_url)).netloc.rpartition("@")[2]

    def _plain(self, sdk: Any, error: Any) -> ProviderError:
        if isinstance(error, sdk.APITimeoutError):
            return ProviderError(f"{self._place} did not answer in time.")
        if isinstance(error, sdk.APIConnectionError):
            return ProviderError(f"The connection to {self._place} failed. Is the server running?")
        status = getattr(error, "status_code", None) or 200
        body = error.body.get("error", error.body) if isinstance(error.body, dict) else None
        said = str(body.get("message", "") if isinstance(body, dict) else body or "")
        if key := self._client.api_key:
            said = said.replace(key, "[key]")
        what = "The provider failed." if status == 200 or status >= 500 else "The request was refused."
        detail = (
            f" {self._place} said: {said[:300]}" if said and status != 401 else ""
        )  # a 401 echoes the key
        return ProviderError(_STATUS.get(status, what) + detail, None if status == 200 else status)

    @abstractmethod
    def _open(
        self, context: Sequence[Message], tools: Sequence[ToolSpec], schema: Json | None, options: Json
    ) -> Any: ...

    @abstractmethod
    def _read(self, event: Any, draft: Draft) -> str: ...


class _OpenAI(_Sdk):
    kind = "openai"

    def _open(
        self, context: Sequence[Message], tools: Sequence[ToolSpec], schema: Json | None, options: Json
    ) -> Any:
        if "max_tokens" in options and self._place == "api.openai.com":
            options["max_completion_tokens"] = options.pop("max_tokens")
        if tools:
            options["tools"] = [{"type": "function", "function": vars(tool)} for tool in tools]
        if schema:
            shape = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        return self._client.chat.completions.create(
            model=self.model,
            messages=for_openai(context),
            stream=True,
            stream_options={"include_usage": True},
            extra_body=options,
        )

    def _read(self, event: Any, draft: Draft) -> str:
        if event.usage:
            draft.input_tokens = count(event.usage.prompt_tokens)
            draft.output_tokens = count(event.usage.completion_tokens)
        if not event.choices:
            return ""
        draft.stop = event.choices[0].finish_reason or draft.stop
        if not (delta := event.choices[0].delta):
            return ""
        for part in delta.tool_calls or ():
            call = draft.calls.setdefault(part.index or 0, {"id": "", "name": "", "arguments": ""})
            call["id"] = part.id or call["id"]
            if part.function:
                call["name"] = part.function.name or call["name"]
                call["arguments"] += part.function.arguments or ""
        return str(delta.content or delta.refusal or "")


class _Anthropic(_Sdk):
    kind = "anthropic"

    def _open(
        self, context: Sequence[Message], tools: Sequence[ToolSpec], schema: Json | None, options: Json
    ) -> Any:
        system, messages = for_anthropic(context)
        if system:
            options["system"] = system
        if tools:
            options["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in tools
            ]
        if schema:
            options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        limit = options.pop("max_tokens", 4096)
        return self._client.messages.create(
            model=self.model, messages=messages, max_tokens=limit, stream=True, extra_body=options
        )

    def _read(self, event: Any, draft: Draft) -> str:
        if event.type == "message_start" and (usage := event.message.usage):
            read = (usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens)
            draft.input_tokens = sum(count(tokens) or 0 for tokens in read)
        elif event.type == "message_delta":
            draft.stop = event.delta.stop_reason or draft.stop
            draft.output_tokens = count(event.usage.output_tokens) if event.usage else None
        elif event.type == "content_block_start" and event.content_block.type == "tool_use":
            block = event.content_block
            draft.calls[event.index] = {"id": block.id, "name": block.name, "arguments": ""}
        elif event.type == "content_block_delta":
            if event.delta.type == "text_delta":
                return str(event.delta.text)
            if event.delta.type == "input_json_delta" and event.index in draft.calls:
                draft.calls[event.index]["arguments"] += event.delta.partial_json
        return ""


def connect(
    kind: str, model: str, *, key: str | None = None, base_url: str | None = None, **options: Any
) -> Provider:
    """A model of "openai", "anthropic" or a "compatible" server, which speaks OpenAI's API at `base_url`.

    The environment's key goes only to the vendor, or to `SDXS_<KIND>_UPSTREAM`; never to `base_url`.
    """
    if kind not in KINDS:
        raise InputError(f"provider: {kind[:40]!r} is not one of {', '.join(KINDS)}")
    if not model.strip():
        raise InputError("model: name the model to use")
    if kind == "compatible" and not base_url:
        raise InputError("address: an OpenAI-compatible server needs one, such as http://localhost:11434/v1")
    vendor = "anthropic" if kind == "anthropic" else "openai"
    name, sdk = vendor.upper(), import_module(vendor)
    headers = {}
    if base_url:  # the SDK would add the environment's own headers, which may hold a key
        lines = os.environ.get(f"{name}_CUSTOM_HEADERS", "").splitlines()
        headers = {line.partition(":")[0].strip(): sdk.Omit() for line in lines if ":" in line}
    else:
        key = key or os.environ.get(f"{name}_API_KEY")
        base_url = os.environ.get(f"SDXS_{name}_UPSTREAM") or _HOMES[vendor]
        if not key and base_url == _HOMES[vendor]:
            raise InputError(f"key: {KINDS[kind]} needs one; give it, or set {name}_API_KEY")
    key = (key or "").strip() or "no-key-needed"
    if not (key.isascii() and key.isprintable()):
        raise InputError("key: it holds characters that no key has; copy it again")
    settings = {
        "api_key": key,
        "base_url": check_address(base_url),
        "default_headers": headers,
        "timeout": sdk.Timeout(120, connect=5),
        "max_retries": 0,
    }
    if vendor == "anthropic":
        return _Anthropic(sdk.Anthropic(**settings, open_telemetry=False), model.strip(), **options)
    return _OpenAI(sdk.OpenAI(**settings), model.strip(), **options)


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


def from_client(client: object, model: str, **options: Any) -> Provider:
    """A model behind an `openai.OpenAI` or `anthropic.Anthropic` client that is already set up."""
    vendors = {cls.__module__.partition(".")[0] for cls in type(client).__mro__}
    if not any(cls.__name__ == "AsyncAPIClient" for cls in type(client).__mro__):
        for adapter in (_OpenAI, _Anthropic):
            if adapter.kind in vendors:
                return adapter(client, model, **options)
    raise InputError(
        f"client: expected a synchronous OpenAI or Anthropic client, not {type(client).__name__}"
    )
