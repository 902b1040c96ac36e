"""Claude's rules.

A signature covers the system prompt, the tools, the messages before its block, and which
thinking block came last. So thinking may be left out from the start or the end, but not between others.
"""

import hashlib
import json


def _blocks(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    return [{k: v for k, v in block.items() if k != "cache_control" and v is not None} for block in blocks]


def _hash(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def _prefix(body, length):
    said = [
        (message["role"], block)
        for message in body["messages"][:length]
        for block in _blocks(message.get("content"))
        if block["type"] != "thinking"
    ]
    return _hash(_blocks(body.get("system")), _blocks(body.get("tools")), said)


def _thinking(body):
    """Where the thinking blocks stand that pass the check, with their signatures; then the others."""
    valid, failed = [], []
    for i, message in enumerate(body["messages"]):
        for j, block in enumerate(_blocks(message.get("content"))):
            if block["type"] == "thinking":
                own, _, previous = block["signature"].partition(".")
                follows = not valid or valid[-1][1].startswith(f"{previous}.")
                good = not failed and follows and own == _hash(_prefix(body, i), block["thinking"])
                (valid if good else failed).append((f"messages.{i}.content.{j}", block["signature"]))
    return valid, failed


def signature(body, thinking):
    previous = "".join(signature.partition(".")[0] for _, signature in _thinking(body)[0][-1:])
    return f"{_hash(_prefix(body, len(body['messages'])), thinking)}.{previous}"


def refusal(request, thought):
    try:
        body = request.body
        roles = [message["role"] for message in body["messages"]]
        contents = [_blocks(message.get("content")) for message in body["messages"]]
        failed = _thinking(body)[1]
    except (ValueError, OSError, LookupError, TypeError, AttributeError):
        return ""  # a test of bad input scripts its own answer
    for i, (before, role, after) in enumerate(zip(["", *roles], roles, [*roles[1:], ""], strict=False)):
        if role == "system" and contents[i] and before not in ("user", "system"):
            return f"messages.{i}: role 'system' must follow a 'user' message"
        if role == "system" and contents[i] and after == "user":
            return f"messages.{i}: role 'system' must precede an 'assistant' message or end the array"
    binding = (body.get("thinking") or {}).get("block_binding") or {}
    if binding and "thinking-binding-controls-2026-08-01" not in request.headers.get("anthropic-beta", ""):
        return "thinking.block_binding: Extra inputs are not permitted"
    if failed and binding.get("prefix_mismatch_behavior") != "drop_block":
        return (
            f"{failed[0][0]}: Invalid `signature` in `thinking` block. The block is bound to a different"
            " conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to"
            ' "drop_block".'
        )
    for i in [i for i, role in enumerate(roles) if role == "assistant"][-1:]:
        if any(block.get("id") in thought for block in contents[i]) and contents[i][0]["type"] != "thinking":
            return (
                f"messages.{i}.content.0.type: Expected `thinking` or `redacted_thinking` before `tool_use`"
            )
    return ""
