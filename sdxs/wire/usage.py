"""Token counts, in every vendor's words."""

from sdxs.wire.values import Json, count, first, mapping

COUNTS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")  # fields of `Message`
_READS = ("cached_tokens", "cached_input_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
_WRITES = ("cache_write_tokens", "cache_write_input_tokens", "cache_creation_input_tokens")


def token_counts(usage: Json) -> dict[str, int | None]:
    """The `COUNTS`. The input includes what was cached, and the output includes reasoning."""
    if not usage:
        return dict.fromkeys(COUNTS)
    details = mapping(first(usage, "input_tokens_details", "prompt_tokens_details"))
    cached, writes = (count(first(details, *keys) or first(usage, *keys)) for keys in (_READS, _WRITES))
    read = count(first(usage, "input_tokens", "prompt_tokens"))
    written = count(first(usage, "output_tokens", "completion_tokens"))
    if read is not None and usage.get("prompt_tokens") is None:  # Anthropic leaves the cache out
        read += sum(count(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("creation", "read"))
    elif read and written is not None:  # Gemini counts its reasoning in the total alone
        written = max(written, (count(usage.get("total_tokens")) or 0) - read)
    return dict(zip(COUNTS, (count(read), written, cached or None, writes or None), strict=True))
