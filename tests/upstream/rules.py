"""What OpenAI, Gemini, DeepSeek and OpenRouter refuse, each in its own words."""

import hashlib
import re

_SMALL = {"claude-small": 8192}  # the most that these models write


def vendor(body):
    model = str(body.get("model"))
    return "openrouter" if "/" in model else model.partition("-")[0]


def sign(body, thought):
    """Valid for one model alone. It looks like a key, so that masking is put to the test."""
    return "AIza" + hashlib.sha256(f"{body.get('model')} {thought}".encode()).hexdigest()


def refusal(route, request, lacks):
    try:
        body = request.body
        checks = {"chat/completions": _chat, "responses": _responses, "messages": _messages}
        return next(_lacking(body, lacks), "") or next(checks[route](body), "")
    except (ValueError, OSError, LookupError, TypeError, AttributeError, RecursionError):
        return ""  # a test of bad input scripts its own answer


def _lacking(body, lacks):
    formats = (
        body.get("response_format"),
        *((body.get(k) or {}).get("format") for k in ("text", "output_config")),
    )
    schemaless = "json_schema" in lacks or vendor(body) == "deepseek"
    if schemaless and any(form and form["type"] == "json_schema" for form in formats):
        yield "This response_format type is unavailable now"
    if "stream_options" in lacks and "stream_options" in body:
        yield "body.stream_options: Extra inputs are not permitted"


def _current_gpt(body):
    """GPT-5.6 and later, also under a deployment's own name, which here begins with "deployed"."""
    found = re.match(r"gpt-(\d+(?:\.\d+)?)", body["model"])
    return body["model"].startswith("deployed") or (found and float(found[1]) >= 5.6)


def _chat(body):
    answers = [message for message in body["messages"] if message["role"] == "assistant"]
    if _current_gpt(body) and "max_tokens" in body:
        yield "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    if _current_gpt(body) and body.get("tools") and body.get("reasoning_effort") != "none":
        yield (
            f"Function tools with reasoning_effort are not supported for {body['model']} in"
            " /v1/chat/completions. Please use /v1/responses instead."
        )
    for answer in answers:
        calls = answer.get("tool_calls")
        if vendor(body) == "deepseek" and body.get("tools") and "reasoning_content" not in answer:
            yield "The `reasoning_content` in the thinking mode must be passed back to the API."
        if vendor(body) == "gemini" and calls:
            given = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
            if not given:
                yield "Function call is missing a thought_signature in functionCall parts."
            if given not in (sign(body, calls[0]["function"]["name"]), "skip_thought_signature_validator"):
                yield "Corrupted thought signature."
        for detail in answer.get("reasoning_details", ()):
            if detail.get("signature") != sign(body, detail["text"]):
                yield "Invalid `signature` in `thinking` block"
        if vendor(body) in ("gpt", "mistral") and (
            "reasoning_content" in answer or any("extra_content" in call for call in calls or ())
        ):
            yield "Extra inputs are not permitted"


def _responses(body):
    for name in (
        "max_tokens",
        "max_completion_tokens",
        "response_format",
        "reasoning_effort",
        "seed",
        "stop",
    ):
        if name in body:
            yield f"Unknown parameter: '{name}'."
    if any("name" not in tool for tool in body.get("tools", ()) if tool["type"] == "function"):
        yield "Missing required parameter: 'tools[0].name'."
    items = body["input"] if isinstance(body["input"], list) else []
    thoughts = {item["id"]: item for item in items if item.get("type") == "reasoning"}
    for id, thought in thoughts.items():
        if body.get("store") is False and thought.get("encrypted_content") != sign(body, id):
            yield f"The encrypted content for item {id} could not be verified."
    for item in items:
        if (needs := item.get("id", "").partition("@")[2]) and needs not in thoughts:
            yield f"Item '{item['id']}' was provided without its required 'reasoning' item: '{needs}'."


def _messages(body):
    if body["max_tokens"] > (most := _SMALL.get(body["model"], 128_000)):
        yield f"max_tokens: {body['max_tokens']} > {most}, which is the maximum allowed"
