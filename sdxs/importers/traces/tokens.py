"""Where each convention keeps a span's token counts."""

from typing import Any

from sdxs.wire.usage import COUNTS
from sdxs.wire.values import Json, count, decoded, first, mapping

_LANGFUSE = "langfuse.observation.usage_details"
_NAMES = (  # for each of the `COUNTS`: the attributes, then the keys in Langfuse's details
    (
        ("gen_ai.usage.input_tokens", "llm.token_count.prompt", "gen_ai.usage.prompt_tokens"),
        ("input", "input_tokens", "prompt_tokens", "promptTokens"),
    ),
    (
        ("gen_ai.usage.output_tokens", "llm.token_count.completion", "gen_ai.usage.completion_tokens"),
        ("output", "output_tokens", "completion_tokens", "completionTokens"),
    ),
    (
        (
            *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
            *("llm.token_count.prompt_details.cache_read", "ai.usage.cachedInputTokens"),
        ),
        (
            "input_cached_tokens",
            "input_cache_read",
            "cached_tokens",
            "cache_read_input_tokens",
            "prompt_details.cache_read",
        ),
    ),
    (
        (
            *("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens"),
            *("gen_ai.usage.cache_creation_input_tokens", "llm.token_count.prompt_details.cache_write"),
        ),
        ("input_cache_creation", "cache_creation_input_tokens", "prompt_details.cache_write"),
    ),
)


def counted(values: Json) -> dict[str, Any]:
    """The `COUNTS`, with the cache as part of the input, also where the source counts it beside."""
    details = mapping(decoded(values.get(_LANGFUSE)))
    details = mapping(first(details, "prompt_tokens_details", "input_tokens_details")) | details
    read, written, cached, writes = (
        count(first(values, *names) or first(details, *keys)) for names, keys in _NAMES
    )
    cache, total = (cached or 0) + (writes or 0), count(details.get("total")) or 0
    if cache and (cache > (read or 0) or total >= (read or 0) + cache + (written or 0)):
        read = count((read or 0) + cache)
    reasoning = count(first(details, "output_reasoning_tokens", "output_reasoning")) or 0
    if reasoning and total >= (read or 0) + (written or 0) + reasoning:  # counted beside the output
        written = count((written or 0) + reasoning)
    return dict(zip(COUNTS, (read, written, cached or None, writes or None), strict=True))
