"""A model behind a client of the OpenAI or the Anthropic SDK."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from typing import Any

from sdxs.chat.providers import errors, manners
from sdxs.chat.providers.api import Api, Manner
from sdxs.chat.providers.base import Provider, StreamState, ToolSpec
from sdxs.chat.providers.chat_api import ChatApi
from sdxs.chat.providers.messages_api import MessagesApi
from sdxs.chat.providers.responses_api import CHAT_ONLY, ResponsesApi
from sdxs.protocol.messages import Message, ToolCall
from sdxs.wire.blocks import read_call
from sdxs.wire.endings import ending_of
from sdxs.wire.streams import StreamAssembler
from sdxs.wire.usage import token_counts
from sdxs.wire.values import Json, kind_of, mapping

_APIS: dict[str, type[Api]] = {"chat": ChatApi, "responses": ResponsesApi, "messages": MessagesApi}
_MOST_TRIES = 6


def sdk_of(kind: str) -> Any:
    return import_module("anthropic" if kind == "anthropic" else "openai")


@lru_cache(maxsize=256)
def _learned(address: str, model: str) -> dict[Manner, Manner]:
    """For each first guess, what worked in its place. It outlives the connection."""
    return {}


class SdkProvider(Provider):
    def __init__(self, client: Any, kind: str, model: str, /, **options: Any) -> None:
        super().__init__(model, **options)
        self._client, self.kind = client, kind

    def _stream(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        state: StreamState,
    ) -> Iterator[str]:
        sdk = sdk_of(self.kind)
        try:
            api, events = self._open(context, tools, schema, options)
            assembled, refused, spoke = api.assembler(), False, False
            with events:
                for raw in events:
                    event = raw.model_dump(exclude_none=True, by_alias=True, warnings=False)
                    text = assembled.add(event)
                    _note(api, assembled, state)
                    if kind_of(event) in ("error", "response.failed"):
                        raise errors.in_stream(self._client, event.get("response", event))
                    refused |= _refuses(event)
                    if refused and state.stop:
                        state.stop = "refusal"
                    spoke |= bool(text)
                    yield "\n\n" if spoke and _begins_message(event) else text
        except sdk.APIError as error:
            raise errors.from_sdk(self._client, sdk, error) from None
        except (AttributeError, LookupError, TypeError, ValueError):  # the SDKs do not validate replies
            vendor = "Anthropic" if self.kind == "anthropic" else "OpenAI"
            place = errors.place_of(self._client)
            raise errors.ProviderError(f"{place} does not speak the {vendor} API.") from None

    def _open(
        self, context: Sequence[Message], tools: Sequence[ToolSpec], schema: Json | None, options: Json
    ) -> tuple[Api, Any]:
        """Where the server refuses the request's form, ask in another, and remember the one that works."""
        manner = first = manners.guess(self.kind, errors.place_of(self._client), self.model, bool(tools))
        if manner.api == "responses" and not CHAT_ONLY.isdisjoint(options):
            manner = first = replace(manner, api="chat")
        learned = _learned(str(self._client.base_url), self.model)
        tried, untried = [learned.get(first, first)], list[Manner]()
        while True:
            api = _APIS[(manner := tried[-1]).api](self._client, self.model, manner)
            try:
                events = api.open(context, tools, schema, options)
            except sdk_of(self.kind).APIStatusError as error:
                ways = manners.remedies(manner, error.status_code, errors.complaint(error.body), bool(schema))
                ways = [way for way in ways if way.api != "responses" or CHAT_ONLY.isdisjoint(options)]
                untried = [way for way in ways + untried if way not in tried]
                if not (ways and untried) or len(tried) >= _MOST_TRIES:
                    raise
                tried.append(untried[0])
            else:
                learned[first] = replace(manner, replays=True, limited=True)  # those were about one context
                return api, events


def _note(api: Api, assembled: StreamAssembler, state: StreamState) -> None:
    body = assembled.body
    vars(state).update(token_counts(mapping(body.get("usage"))))
    if assembled.finished:
        calls, parts = api.read(body)
        state.calls, state.reasoning = list(map(_call, calls)), api.origin.keep(parts) if parts else None
        state.stop = ending_of(body)


def _call(raw: Json) -> ToolCall:
    call = read_call(raw)
    return call if call.id else call.model_copy(update={"id": f"call_{secrets.token_hex(6)}"})


def _begins_message(event: Json) -> bool:
    """One response may hold a commentary and then the answer."""
    return kind_of(event) == "response.output_item.added" and kind_of(mapping(event.get("item"))) == "message"


def _refuses(event: Json) -> bool:
    """OpenAI says so in the content, and then ends as usual."""
    deltas = (mapping(choice.get("delta")) for choice in event.get("choices", ()))
    return kind_of(event) == "response.refusal.delta" or any(delta.get("refusal") for delta in deltas)
