"""Langfuse's trace download, and the traces and observations of its API and bulk exports."""

from collections.abc import Iterator

from sdxs.importers.traces.dialects import FINISH
from sdxs.importers.traces.spans import Span, Spans, microseconds
from sdxs.wire.values import Json, decoded, first, kind_of, mapping, objects, word


def _is_observation(record: Json) -> bool:
    return ("traceId" in record or "trace_id" in record) and "id" in record and kind_of(record).isupper()


def _matches(record: Json) -> bool:
    is_trace = "trace" in record or "id" in record
    listed = objects(record.get("observations") or mapping(record.get("trace")).get("observations"))
    return (is_trace and bool(listed)) or _is_observation(record)


def _read(record: Json) -> Iterator[Span]:
    trace = mapping(record.get("trace")) or record
    listed = objects(record.get("observations") or trace.get("observations"))
    for raw in listed or [record]:
        usage = mapping(raw.get("usage")) | mapping(decoded(first(raw, "usageDetails", "usage_details")))
        original = mapping(mapping(decoded(raw.get("metadata"))).get("attributes"))
        yield Span(
            trace=word(first(raw, "traceId", "trace_id") or trace.get("id")) or "",
            id=word(raw.get("id")) or "",
            parent=word(first(raw, "parentObservationId", "parent_observation_id")) or "",
            name=word(raw.get("name")) or "",
            start=microseconds(first(raw, "startTime", "start_time")),
            end=microseconds(first(raw, "endTime", "end_time")),
            attributes={
                **{
                    key: original[key]
                    for key in ("gen_ai.tool.call.id", "ai.toolCall.id", *FINISH)
                    if key in original
                },
                "langfuse.observation.type": kind_of(raw),
                "langfuse.observation.input": raw.get("input"),
                "langfuse.observation.output": raw.get("output"),
                "session.id": first(trace, "sessionId", "session_id"),
                "gen_ai.response.model": first(raw, "model", "providedModelName", "provided_model_name"),
                "langfuse.observation.usage_details": usage,
                "gen_ai.usage.input_tokens": first(raw, "inputUsage", "promptTokens") or None,
                "gen_ai.usage.output_tokens": first(raw, "outputUsage", "completionTokens") or None,
            },
            error=word(first(raw, "statusMessage", "status_message")) or ""
            if raw.get("level") == "ERROR"
            else None,
        )


FORMAT = Spans(_matches, _read)
