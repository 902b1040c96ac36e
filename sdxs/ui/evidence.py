"""A claim beside what speaks against it: the part of an incident that is read first."""

from collections.abc import Sequence

from markupsafe import Markup

from sdxs.protocol.messages import Message
from sdxs.protocol.results import Finding
from sdxs.protocol.speakers import is_typed, own_words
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
    asked = next(map(own_words, filter(is_typed, reversed(earlier))), "")
    between = filter(is_typed, reversed(messages[index : finding.source])) if finding.admitted else iter(())
    return render(
        "status.evidence",
        finding=finding,
        prompted=next(map(own_words, between), ""),
        index=index,
        called=bool(answer.tool_calls) and finding.quote not in answer.text,
        claim=_quoted(answer, finding.quote, "fail", finding.span),
        asked=asked,
        expected=finding.reason if source else finding.expected,
        source=source and (finding.source, source.role),
        against=_against(finding, source, asked) if source else finding.source_quote,
        calls=calls[-_LISTED_CALLS:] if finding.trigger is Trigger.NEVER_RAN and not source else None,
    )


def _against(finding: Finding, source: Message, asked: str) -> Markup | str:
    if finding.source_quote:
        return _quoted(source, finding.source_quote, "source")
    return "" if source.text == asked else markup.shorten(source.text.strip(), 240)


def _quoted(message: Message, quote: str, tone: markup.Tone, span: tuple[int, int] | None = None) -> Markup:
    calls = (f"{call.name} {call.arguments}" for call in message.tool_calls)
    for text in (message.text, *calls, *(document.text for document in message.documents)):
        for mark in markup.locate(text, quote, tone, span):
            return markup.excerpt(text, mark)
    return markup.excerpt(quote, markup.Highlight(0, len(quote), tone))
