"""Values from files and requests that promise nothing about their types."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from sdxs.errors import InputError
from sdxs.protocol.record import encodable

Json = dict[str, Any]


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list | tuple) else []


def word(value: object) -> str | None:
    """An id or a name."""
    if isinstance(value, str):
        return str(encodable(value)) or None
    return str(value) if type(value) is int and abs(value) < 10**40 else None


def count(value: object) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None


def moment(value: object) -> datetime | None:
    """An ISO time, or seconds, milliseconds, microseconds or nanoseconds since 1970."""
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
            time = datetime.fromisoformat(value.strip())
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        if isinstance(value, str | int | float) and (number := float(value)) > 0:
            unit = next((unit for unit in (1, 1e3, 1e6) if number < 1e11 * unit), 1e9)
            return datetime.fromtimestamp(number / unit, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


def decoded(value: Any, times: int = 2) -> Any:
    """What a string of JSON holds, even if it was encoded twice. Any other value is left as it is."""
    for _ in range(times):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
    return value


def as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (ValueError, TypeError) as error:
        raise InputError(f"a value cannot be written as JSON: {error}") from None


def plain(raw: object, what: str) -> Json:
    if isinstance(raw, dict):
        return raw
    if isinstance(raw, BaseModel):
        return raw.model_dump(mode="json", exclude_none=True, warnings=False)
    if hasattr(raw, "keys") and hasattr(raw, "items"):
        return dict(raw.items())
    raise InputError(f"{what} must be an object, not {'null' if raw is None else type(raw).__name__}")


def kind_of(block: Json) -> str:
    return kind if isinstance(kind := block.get("type"), str) else ""


def first(data: Json, *keys: str) -> Any:
    for key in keys:
        if (value := data.get(key)) is not None:
            return value
    return None
