"""What a call costs, from the price list that genai-prices ships. Nothing is fetched."""


def price(model: str | None, read: int, written: int, cached: int = 0, cache_writes: int = 0) -> float | None:
    """In dollars; None for an unknown model. `cached` and `cache_writes` are parts of `read`."""
    from genai_prices import Usage, calc_price

    name = (model or "?").removeprefix("models/")
    seller = "openrouter" if "/" in name else None
    if ":" in name and not seller and not name.startswith("ft:") and not name.endswith(":0"):
        return None  # Ollama's "deepseek-r1:8b" is not what DeepSeek sells
    cached = min(cached, read)
    usage = Usage(
        input_tokens=read,
        output_tokens=written,
        cache_read_tokens=cached,
        cache_write_tokens=min(cache_writes, read - cached),
    )
    try:
        return float(calc_price(usage, name, provider_id=seller).total_price)
    except LookupError:
        return price(name.rpartition("/")[2], read, written, cached, cache_writes) if seller else None
