"""A claim beside what speaks against it: the part of an incident that is read first."""

from collections.abc import Sequence

from markupsafe import Markup

from sdxs.protocol.messages import Message
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger
from sdxs.ui import markup
from sdxs.ui.render import render

_LISTED_CALLS = 4
_NOTHING = Message(role="assistant")  # where a session has since been cut short


def evidence(finding: Finding, messages: Sequence[Message], index: int) -> Markup:
    """`finding` is about the answer at `index`."""
    answer = messages[index] if index < len(messages) else _NOTHING
    source = (
        messages[finding.source] if finding.source is not None and finding.source < len(messages) else None
    )
    earlier = messages[:index]
    calls = [(at, call) for at, message in enumerate(earlier) for call in message.tool_calls]
    asked = next((message.text for message in reversed(earlier) if message.role == "user"), "")
    return render(
        "status.evidence",
        index=index,
        called=bool(answer.tool_calls) and finding.quote not in answer.text,
        claim=_quoted(answer, finding.quote, "fail", finding.span),
        asked=asked,
        expected=_headline(finding) if source else finding.expected,
        source=source and (finding.source, source.role),
        against=_against(finding, source, asked) if source else finding.source_quote,
        calls=calls[-_LISTED_CALLS:] if finding.trigger is Trigger.NEVER_RAN and not source else None,
    )


def _headline(finding: Finding) -> str:
    """What was expected, without the place and the words that are shown beside it."""
    line = finding.expected.removeprefix(f"message {finding.source}: ")
    if quote := " ".join(finding.source_quote.split())[:30]:
        line = line.partition(f" (message {finding.source}: “")[0].partition(f": {quote}")[0]
    return line


def _against(finding: Finding, source: Message, asked: str) -> Markup | str:
    if finding.source_quote:
        return _quoted(source, finding.source_quote, "source")
    return "" if source.text == asked else markup.shorten(source.text.strip(), 240)


def _quoted(message: Message, quote: str, tone: markup.Tone, span: tuple[int, int] | None = None) -> Markup:
    calls = (f"{call.name} {call.arguments}" for call in message.tool_calls)
    for text in (message.text, *calls, *(document.text for document in message.documents)):
        for mark in markup.locate(text, quote, tone, span):
            return markup.excerpt(text, mark)
    return markup.excerpt(quote, markup.Mark(0, len(quote), tone))
