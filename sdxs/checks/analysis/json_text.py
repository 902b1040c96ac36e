"""JSON inside a call or a result."""

import json
from typing import Any


def parse_json(text: str) -> Any:
    """The JSON object or array that the text is, or None."""
    if text.lstrip()[:1] not in ("{", "[") or len(text) > 200_000:
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def leaves(value: Any, limit: int = 400) -> list[tuple[str, Any]]:
    """The first plain values of parsed JSON, each with its dotted path."""
    found: list[tuple[str, Any]] = []
    stack = [("", value)]
    while stack and len(found) < limit:
        path, value = stack.pop()
        if isinstance(value, dict | list):
            pairs = list(value.items() if isinstance(value, dict) else enumerate(value))[:limit]
            stack += [(f"{path}.{key}" if path else str(key), inner) for key, inner in reversed(pairs)]
        else:
            found.append((path, value))
    return found
