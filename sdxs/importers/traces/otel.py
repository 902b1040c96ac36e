"""OpenTelemetry spans: OTLP in JSON and protobuf, Tempo's batches, and the flat lists that SDKs dump."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from sdxs.importers.traces.spans import Span, Spans, microseconds
from sdxs.wire.values import Json, count, first, mapping, objects, word

_BASE64_ID = re.compile(r"[\w+/]{11}=|[\w+/]{22}==", re.A)
_BLOCKS = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_SCALARS = ("stringValue", "intValue", "doubleValue", "boolValue", "string_value", "int_value")


def blocks(record: Json) -> object:
    return first(record, *_BLOCKS)


def from_json(record: Json) -> Iterator[Span]:
    if _is_span(record):
        yield _span(record, {})
    for block in objects(blocks(record)):
        shared = _attributes(mapping(block.get("resource")).get("attributes"))
        for scope in objects(first(block, *_SCOPES)):
            for span in objects(scope.get("spans")):
                yield _span(span, shared)


def from_protobuf(request: Any) -> Iterator[Span]:
    for block in request.resource_spans:
        shared = _pairs(block.resource.attributes)
        for scope in block.scope_spans:
            for span in scope.spans:
                yield Span(
                    trace=span.trace_id.hex(),
                    id=span.span_id.hex(),
                    parent=span.parent_span_id.hex(),
                    name=span.name,
                    start=microseconds(span.start_time_unix_nano),
                    end=microseconds(span.end_time_unix_nano),
                    attributes=shared | _pairs(span.attributes),
                    error=span.status.message if span.status.code == 2 else None,
                    events=[(event.name, _pairs(event.attributes)) for event in span.events],
                )


def _pairs(pairs: Any) -> Json:
    return {pair.key: pair.value.string_value or _field(pair.value) for pair in pairs}


def _field(value: Any) -> object:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_field(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return _pairs(value.kvlist_value.values)
    return getattr(value, kind) if kind and kind != "bytes_value" else None


def _is_span(record: Json) -> bool:
    ids = _ids(record)
    return ("spanId" in ids or "span_id" in ids) and "attributes" in record and "hrTime" not in record


def _matches(record: Json) -> bool:
    """The JavaScript SDK's objects, which Gemini CLI writes to a file, come mixed with logs and metrics."""
    return any(key in record for key in (*_BLOCKS, "hrTime", "scopeMetrics")) or _is_span(record)


def _ids(raw: Json) -> Json:
    return raw | mapping(first(raw, "context", "_spanContext"))


def _time(value: object) -> int:
    if isinstance(value, list) and len(value) == 2:  # seconds and nanoseconds
        return microseconds(value[0]) + (count(value[1]) or 0) // 1000
    return microseconds(value)


def _span(raw: Json, shared: Json) -> Span:
    ids = _ids(raw)
    status = mapping(raw.get("status")) or raw
    code = first(status, "code", "status_code")
    failed = code == 2 or str(code).upper().endswith("ERROR")
    return Span(
        trace=_id(first(ids, "traceId", "trace_id")),
        id=_id(first(ids, "spanId", "span_id")),
        parent=_id(
            first(raw, "parentSpanId", "parent_span_id", "parent_id")
            or mapping(raw.get("parentSpanContext")).get("spanId")
        ),
        name=word(raw.get("name")) or "",
        start=_time(first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")),
        end=_time(first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
        attributes=shared | _attributes(raw.get("attributes")),
        error=word(first(status, "message", "description", "status_message")) or "" if failed else None,
        events=[
            (word(first(event, "name", "event_name")) or "", _attributes(event.get("attributes")))
            for event in objects(first(raw, "events", "span_events"))
        ],
    )


def _id(value: object) -> str:
    text = word(value) or ""
    if _BASE64_ID.fullmatch(text):
        return base64.urlsafe_b64decode(text.replace("+", "-").replace("/", "_")).hex()
    return text.lower().removeprefix("0x")


def _attributes(raw: object) -> Json:
    if isinstance(raw, dict):
        return raw
    return {word(pair.get("key")) or "": _value(pair.get("value")) for pair in objects(raw)}


def _value(value: object) -> object:
    if not isinstance(value, dict):
        return value
    if "arrayValue" in value:
        return [_value(item) for item in objects(mapping(value["arrayValue"]).get("values"))]
    if "kvlistValue" in value:
        return _attributes(mapping(value["kvlistValue"]).get("values"))
    number = value.get("intValue")
    if isinstance(number, str) and re.fullmatch(r"-?[0-9]{1,19}", number):
        return int(number)
    return first(value, *_SCALARS)


FORMAT = Spans(_matches, from_json)
