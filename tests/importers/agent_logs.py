"""Short ways to write a coding agent's log."""

from tests.importers.samples import claude_line


def at(second):
    return f"2026-03-01T10:{second // 60:02}:{second % 60:02}Z"


def claude(*steps, **more):
    """Each step is a prompt, a (role, content) pair, or a record of another type."""
    lines, parent = [], None
    for second, step in enumerate(steps):
        line = {"sessionId": "cc-1", "timestamp": at(second)} | more
        if isinstance(step, dict):
            lines.append(line | step)
            continue
        role, content, *extra = ("user", step) if isinstance(step, str) else step
        reply = f"r{second}" if role == "assistant" else None
        lines.append(claude_line(f"u{second}", parent, role, content, reply) | line | dict(*extra))
        parent = f"u{second}"
    return lines


BASH = ("assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}}])
BUILT = ("user", [{"type": "tool_result", "tool_use_id": "t", "content": "built"}])


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation} | ({"content": content} if content else {})


def queued(prompt, mode="prompt"):
    attachment = {"type": "queued_command", "commandMode": mode, "prompt": prompt}
    return {"type": "attachment", "attachment": attachment}


def codex(*steps, start=0):
    """Each step is a (role, text) pair, or a (type, payload) one."""
    lines = []
    for ordinal, (kind, payload) in enumerate(steps):
        if isinstance(payload, str):
            kind, payload = "response_item", {"type": "message", "role": kind, "content": payload}
        lines.append({"timestamp": at(start + ordinal), "ordinal": ordinal, "type": kind, "payload": payload})
    return lines


def meta(id, **more):
    return "session_meta", {"id": id, **more}


def undo(turns):
    return "event_msg", {"type": "thread_rolled_back", "num_turns": turns}


def exchange(topic):
    return ("user", f"Tell me of {topic}."), ("assistant", f"Here is all about {topic}.")


GEMINI = {"sessionId": "g-1", "projectHash": "ab12"}


def gemini(number, kind, content, **more):
    line = {"id": f"m{number}", "timestamp": at(number), "type": kind, "content": content}
    return line | ({"model": "gemini-x"} if kind == "gemini" and isinstance(content, str) else {}) | more
