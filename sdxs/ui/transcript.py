"""A conversation as a chat, with the evidence highlighted in place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.speakers import is_injected
from sdxs.ui import markup
from sdxs.ui.render import render

WINDOW = 40  # messages drawn at once
CURRENT_CHARS = 200_000  # of the current message; the others are cut shorter
_FOLDED_CHARS = 600  # system prompts longer than this are folded


@dataclass
class Collapsible:
    """A tool call, a tool's result, a document or a long system prompt."""

    kind: str
    name: str
    preview: str
    body: Markup
    open: bool
    error: bool = False


@dataclass
class TranscriptItem:
    index: int
    message: Message
    answer: Assessment | None
    notes: list[Annotation]
    body: Markup = field(default_factory=Markup)
    folds: list[Collapsible] = field(default_factory=list)

    @property
    def speaker(self) -> str:
        return "injected" if is_injected(self.message) else self.message.role


def window(total: int, current: int | None = None, size: int = WINDOW) -> range:
    """The messages around `current`, or else the last ones. It moves in strides, not at each step."""
    if current is None:
        return range(max(0, total - size), total)
    stride = max(1, size // 4)
    start = max(0, min((current - size // 2) // stride * stride, total - size))
    start = max(start, current - size + 1)
    return range(start, min(total, start + size))


def transcript(
    messages: Sequence[Message],
    answers: Iterable[Assessment] = (),
    *,
    shown: Iterable[int] | None = None,
    current: int | None = None,
    notes: Iterable[Annotation] = (),
    height: str | None = None,
    dim_later: bool = False,
) -> Markup:
    """Draws the indexes in `shown`, by default a window. A click on a message's number picks its index.

    With a CSS `height` it scrolls, and keeps `current`, or else the end, in view.
    With `dim_later`, what came after `current` is faded, and highlights nothing before it.
    """
    indexes = list(window(len(messages), current) if shown is None else shown)
    assessed = {answer.index: answer for answer in answers}
    cited: dict[int | None, list[Finding]] = defaultdict(list)
    for answer in assessed.values():
        for finding in answer.findings:
            if finding.dismissed_by is None and not (dim_later and answer.index > (current or 0)):
                cited[finding.source].append(finding)
    noted: dict[int | None, list[Annotation]] = defaultdict(list)
    for note in notes:
        noted[note.index].append(note)
    turns = [TranscriptItem(index, messages[index], assessed.get(index), noted[index]) for index in indexes]
    for turn in turns:
        _fill(turn, cited[turn.index], _tool_name(messages, turn.index), turn.index == current)
    return render("transcript.transcript", turns, len(messages), current, height, dim_later)


def _fill(turn: TranscriptItem, citing: list[Finding], tool: str, current: bool) -> None:
    message = turn.message
    found = [f for f in turn.answer.findings if f.dismissed_by is None] if turn.answer else []
    limit = {"limit": CURRENT_CHARS} if current else {}

    def marks(text: str) -> list[markup.Highlight]:
        own = (markup.locate(text, f.quote, "fail" if f.fails else "warn", f.span) for f in found)
        others = (markup.locate(text, f.source_quote, "source") for f in citing)
        return [mark for located in (*own, *others) for mark in located]

    def fold(kind: str, name: str, text: str, error: bool = False) -> None:
        marked = marks(text)
        preview = markup.shorten(" ".join(text[:400].split()), 140)
        body = markup.plain(text, marked, **limit)
        turn.folds.append(
            Collapsible(kind, name, preview, body, bool(marked) or (current and kind == "Result"), error)
        )

    if message.role == "tool":
        fold("Result", tool, message.text, bool(message.is_error))
    elif turn.speaker in ("system", "injected") and len(message.text) > _FOLDED_CHARS:
        fold("Prompt" if turn.speaker == "system" else "Background", "", message.text)
    elif message.text.strip():
        turn.body = markup.prose(message.text, marks(message.text), **limit)
    for call in message.tool_calls:
        fold("Call", call.name, call.arguments)
    for document in message.documents:
        fold("Document", document.name, document.text)
    if message.context:
        parts = (f"[{', '.join(filter(None, (one.role, one.model)))}]\n{one.text}" for one in message.context)
        fold("Fresh context", "", "\n\n".join(parts))


def _tool_name(messages: Sequence[Message], index: int) -> str:
    result = messages[index]
    if result.role != "tool" or result.name:
        return result.name or ""
    calls = (
        call for earlier in reversed(messages[max(0, index - 50) : index]) for call in earlier.tool_calls
    )
    return next((call.name for call in calls if call.id == result.tool_call_id), "")
