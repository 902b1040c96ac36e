"""How to ask a server: a first guess from its address and the model's name, and what a refusal teaches."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sdxs.chat.providers.api import Manner
from sdxs.wire.values import Json

_GPT = re.compile(r"(?:^|/)(?:gpt-(?!35)(\d+(?:\.\d+)?)|o\d)")
_HIGHEST = re.compile(r"(?:\d > |at most |less than or equal to `?|range of max_tokens is \[1, )(\d+)")
_REASONING = re.compile(r"signature|`thinking`|encrypted.content|reasoning.details|type 'reasoning'")


def guess(kind: str, host: str, model: str, tools: bool) -> Manner:
    """`kind` is a preset's id, or the SDK's name where a client came ready."""
    if kind == "anthropic":
        return Manner("messages")
    found = _GPT.search(model.lower())
    version = float(found[1] or 5) if found else 0
    own = host == "api.openai.com" or kind == "azure"
    router = kind == "openrouter" or host == "openrouter.ai"  # it translates for the model behind it
    deepseek = kind == "deepseek" or host == "api.deepseek.com"
    return Manner(
        "responses" if own or (tools and version >= 5.6 and not router) else "chat",
        schema=not deepseek,
        limit_name="max_completion_tokens" if own or version >= 5 else "max_tokens",
        wants_reasoning_content=deepseek,
        wants_signatures=kind == "gemini" or host.endswith(".googleapis.com"),
    )


def remedies(manner: Manner, status: int, said: str, schema: bool) -> list[Manner]:
    """Other ways to ask after a refusal, the likeliest first."""
    return [replace(manner, **change) for change in _changes(manner, status, said.lower(), schema)]


def _changes(manner: Manner, status: int, said: str, schema: bool) -> Iterator[Json]:
    refused = status in (400, 422)
    if manner.api == "responses" and (status in (404, 405, 501) or (status < 404 and "responses" in said)):
        yield {"api": "chat"}
    if refused and manner.api == "chat":
        if "/responses" in said:
            yield {"api": "responses"}
            yield {"thinks_with_tools": False}
        if "maximum context length" in said and "_tokens" in said:  # vLLM counts the limit in
            yield {"limited": False}
        if "max_completion_tokens" in said:
            other = "max_completion_tokens" if manner.limit_name == "max_tokens" else "max_tokens"
            yield {"limit_name": other}
        if "stream_options" in said:
            yield {"counts": False}
        if "reasoning_content" in said:
            yield {"wants_reasoning_content": True}
            yield {"wants_reasoning_content": False, "replays": False}
        if "thought_signature" in said:
            yield {"wants_signatures": True}
    if refused and re.search(r"max_\w*tokens", said):
        if highest := _HIGHEST.search(said):
            yield {"most_tokens": int(highest[1])}
        elif manner.api == "messages":
            yield {"most_tokens": 4096}
    if refused and _REASONING.search(said):  # another account's key, for one
        yield {"replays": False}
    if schema and (refused or "response_format" in said or "json_schema" in said):
        yield {"schema": False}
