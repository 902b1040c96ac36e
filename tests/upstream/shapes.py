"""A scripted reply in the shape of each API, with the habits of the vendor that the model's name tells."""

import json
import re
import time

from tests.upstream import claude, rules


class Piece(dict):
    """An event that carries text."""


def _pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


# Each API gives: the whole body, the events up to the end of the text, and those after.


def _chat(body, reply, calls, number):
    head = {"id": f"chatcmpl-{number}", "created": int(time.time()), "model": body.get("model")}
    vendor = rules.vendor(body)
    finish = reply.stop or ("length" if reply.cut == "length" else "tool_calls" if calls else "stop")
    read, written = reply.tokens
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    if reply.cached and vendor == "deepseek":
        usage["prompt_cache_hit_tokens"] = reply.cached
    elif reply.cached:
        usage["prompt_tokens_details"] = {"cached_tokens": reply.cached}
    field = "refusal" if reply.refusal else "content"
    message = {"role": "assistant", "content": None, field: reply.text or None}
    thought, said = [], [{field: piece} for piece in _pieces(reply.text)]
    if reply.thinking and vendor == "deepseek":
        message["reasoning_content"] = reply.thinking
        thought = [{"reasoning_content": half} for half in _halves(reply.thinking)]
    elif reply.thinking and vendor == "mistral":
        chunk = {"type": "thinking", "thinking": [{"type": "text", "text": reply.thinking}]}
        message["content"], thought = [chunk, {"type": "text", "text": reply.text}], [{"content": [chunk]}]
        said[:1] = [{"content": [{"type": "text", "text": first["content"]}]} for first in said[:1]]
    elif reply.thinking and vendor == "openrouter":
        detail, signed = (
            {"type": "reasoning.text", "index": 0},
            {"signature": rules.sign(body, reply.thinking)},
        )
        message["reasoning_details"] = [{**detail, "text": reply.thinking, **signed}]
        pieces = [*({"text": half} for half in _halves(reply.thinking)), signed]
        thought = [{"reasoning_details": [detail | piece]} for piece in pieces]
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for id, name, arguments in calls
    ]
    if made and vendor == "gemini":
        signature = rules.sign(body, made[0]["function"]["name"])
        made[0]["extra_content"] = {"google": {"thought_signature": signature}}
        made = [{**call, "id": ""} for call in made]
    if made:
        message["tool_calls"] = made
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}

    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    opening = [chunk({"role": "assistant"}), *map(chunk, thought), *map(Piece, map(chunk, said))]
    closing = []
    for index, call in enumerate(made):
        start = {"index": index, **call, "function": {**call["function"], "arguments": ""}}
        halves = _halves(call["function"]["arguments"])
        parts = [start, *({"index": index, "function": {"arguments": half}} for half in halves)]
        parts = {"gemini": [call], "mistral": [{**call, "index": 0}]}.get(vendor, parts)
        closing += [chunk({"tool_calls": [part]}) for part in parts]
    closing.append(chunk({}, finish))
    if (body.get("stream_options") or {}).get("include_usage"):
        closing.append({**chunk({}), "choices": [], "usage": usage})
    return whole, opening, [*closing, "[DONE]"]


def _messages(body, reply, calls, number):
    stop = reply.stop or ("max_tokens" if reply.cut == "length" else "tool_use" if calls else "end_turn")
    read, written = reply.tokens
    blocks = [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [{"type": "tool_use", "id": id, "name": name, "input": json.loads(a)} for id, name, a in calls]
    if reply.thinking:
        signature = claude.signature(body, reply.thinking)
        blocks.insert(0, {"type": "thinking", "thinking": reply.thinking, "signature": signature})
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body.get("model")}
    usage = {"input_tokens": read - reply.cached, "output_tokens": written}
    usage |= {"cache_read_input_tokens": reply.cached} if reply.cached else {}
    whole = {**head, "content": blocks, "stop_reason": stop, "stop_sequence": None, "usage": usage}
    empty = {**whole, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 0}}
    opening, closing = [{"type": "message_start", "message": empty}], []
    for index, block in enumerate(blocks):
        start, delta = ({"type": f"content_block_{kind}", "index": index} for kind in ("start", "delta"))
        if block["type"] == "thinking":
            opening.append({**start, "content_block": {**block, "thinking": "", "signature": ""}})
            deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(reply.thinking)]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
            opening += [{**delta, "delta": one} for one in deltas]
            opening.append({"type": "content_block_stop", "index": index})
            continue
        if block["type"] == "text":
            opening.append({**start, "content_block": {**block, "text": ""}})
            opening += [Piece(delta, delta={"type": "text_delta", "text": p}) for p in _pieces(reply.text)]
        else:
            closing.append({**start, "content_block": {**block, "input": {}}})
            halves = _halves(json.dumps(block["input"]))
            closing += [{**delta, "delta": {"type": "input_json_delta", "partial_json": h}} for h in halves]
        closing.append({"type": "content_block_stop", "index": index})
    end = {"delta": {"stop_reason": stop, "stop_sequence": None}, "usage": {"output_tokens": written}}
    return whole, opening, [*closing, {"type": "message_delta", **end}, {"type": "message_stop"}]


def _responses(body, reply, calls, number):
    read, written = reply.tokens
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    part = {"type": "refusal", "refusal": reply.text} if reply.refusal else part
    said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}
    items = [{**said, "status": "completed"}] if reply.text else []
    items += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": arguments}
        for id, name, arguments in calls
    ]
    if reply.thinking:
        sealed = rules.sign(body, f"rs_{number}")
        items.insert(
            0, {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": sealed}
        )
        items = [
            item if item["type"] == "reasoning" else {**item, "id": f"{item['id']}@rs_{number}"}
            for item in items
        ]
    reason = reply.stop or ("max_output_tokens" if reply.cut == "length" else "")
    status = "failed" if reason == "failed" else "incomplete" if reason else "completed"
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    whole = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": int(time.time()),
        "model": body.get("model"),
        "status": status,
        "incomplete_details": {"reason": reason} if status == "incomplete" else None,
        "error": {"code": "server_error", "message": "scripted failure"} if status == "failed" else None,
        "previous_response_id": body.get("previous_response_id"),
        "output": items,
        "usage": {**usage, "input_tokens_details": {"cached_tokens": reply.cached}},
    }
    started = {**whole, "status": "in_progress", "output": [], "usage": None, "error": None}
    opening, closing = [{"type": "response.created", "response": started}], []

    def event(kind, index, **fields):
        return {"type": f"response.{kind}", "output_index": index, "item_id": items[index]["id"], **fields}

    for i, item in enumerate(items):
        if item["type"] == "reasoning":
            opening.append(event("output_item.added", i, item={**item, "encrypted_content": "partial"}))
            opening.append(event("output_item.done", i, item=item))
            continue
        if item["type"] == "message":
            opening.append(event("output_item.added", i, item={**item, "content": []}))
            opening.append(event("content_part.added", i, content_index=0, part={**part, "text": ""}))
            opening += [
                Piece(event(f"{part['type']}.delta", i, content_index=0, delta=piece, logprobs=[]))
                for piece in _pieces(reply.text)
            ]
            closing.append(event("output_text.done", i, content_index=0, text=reply.text, logprobs=[]))
            closing.append(event("content_part.done", i, content_index=0, part=part))
        else:
            closing.append(event("output_item.added", i, item={**item, "arguments": ""}))
            closing += [
                event("function_call_arguments.delta", i, delta=h) for h in _halves(item["arguments"])
            ]
            closing.append(event("function_call_arguments.done", i, arguments=item["arguments"]))
        closing.append(event("output_item.done", i, item=item))
    closing.append({"type": f"response.{status}", "response": whole})
    for position, item in enumerate(opening + closing):
        item["sequence_number"] = position
    return whole, opening, closing


APIS = {"chat/completions": _chat, "messages": _messages, "responses": _responses}
