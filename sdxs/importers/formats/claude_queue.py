"""What the person types while Claude Code works.

The program queues it. It either dequeues it as an ordinary prompt, or removes it from the queue to show it
to the model between two steps. Newer versions then write an attachment; older ones write nothing more.
"""

from sdxs.wire.values import Json, word


class Queue:
    def __init__(self) -> None:
        self._waiting: list[str] = []  # "" for one that no person typed, or that the log has shown already
        self._removed: list[Json] = []
        self._seen: set[tuple[str | None, str]] = set()  # a resumed session repeats its records

    def add(self, record: Json) -> None:
        operation, text = record.get("operation"), word(record.get("content")) or ""
        text = "" if text.lstrip().startswith(("<", '{"task_id"', "/", "!")) else text
        if operation == "enqueue" and (key := (word(record.get("timestamp")), text)) not in self._seen:
            self._seen.add(key)
            self._waiting = [*self._waiting[-100:], text]
        elif operation == "popAll":  # taken back, to be edited
            self._waiting.clear()
        elif operation in ("dequeue", "remove") and self._waiting:
            if not record.get("content") and operation == "dequeue":  # a person goes before a notification
                text = next(filter(None, self._waiting), "")
            elif not record.get("content"):
                text = self._waiting[0]
            text = text if text in self._waiting else ""
            if text in self._waiting:
                self._waiting.remove(text)
            if text and operation == "remove":
                self._removed.append({"content": text, "time": record.get("timestamp")})

    def shown(self, text: str) -> None:
        """The log has this prompt in a record of its own."""
        if any(raw["content"] == text for raw in self._removed):
            self._removed = [raw for raw in self._removed if raw["content"] != text]
        elif text in self._waiting:
            self._waiting[self._waiting.index(text)] = ""

    def take(self) -> list[Json]:
        """The prompts that went to the model with no record of their own."""
        removed, self._removed = self._removed, []
        return removed
