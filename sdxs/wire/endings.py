"""Why a response ended, in every vendor's words, and which endings leave no finished answer."""

from sdxs.wire.values import Json, first, mapping, objects, word

EARLY = "The stream ended before the answer did"
FAILED = "The provider failed in the middle of the answer"
REFUSED = "The model refused to answer"
_UNFINISHED = {
    reason: why
    for why, reasons in {
        "The answer reached the token limit": "length max_tokens max_output_tokens",
        "The model's context is full": "model_context_window_exceeded model_length",
        "The provider's content filter stopped the answer": (
            "content_filter content_filtered guardrail_intervened safety recitation prohibited_content"
        ),
        "The provider paused the turn before its end": "pause_turn steered",
        "The model ran out of time or steps": "reasoning_deadline_exceeded max_messages",
        "The output did not match its schema": (
            "schema_enforcement_failed malformed_function_call function_call_filter"
        ),
        "The user stopped the answer": "interrupted cancelled",
        REFUSED: "refusal",
        FAILED: "insufficient_system_resource error failed",
        EARLY: "incomplete",
    }.items()
    for reason in reasons.split()
}


def ending_of(body: Json) -> str | None:
    """The finish reason in a response of any of the three APIs, or in one message."""
    holder = next(iter(objects(body.get("choices"))), body)
    reason = first(holder, "stop_reason" if holder is body else "finish_reason", "finish_reason")
    if isinstance(body.get("output"), list):
        reason = reason or mapping(body.get("incomplete_details")).get("reason") or body.get("status")
    return word(reason)


def unfinished(reason: str | None) -> str | None:
    """Why an answer that ended so is incomplete; None if it is whole."""
    return _UNFINISHED.get(reason.partition(":")[0].lower().replace("-", "_")) if reason else None
