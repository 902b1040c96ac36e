"""Small pieces of HTML about one answer or incident. Join them with `+`, and draw them with `view.show`."""

from collections.abc import Sequence

from markupsafe import Markup

from sdxs.protocol.messages import Message
from sdxs.protocol.results import AnchorItem, Assessment, Finding
from sdxs.ui import markup
from sdxs.ui.render import render


def standing(answer: Assessment) -> Markup:
    """The state, what it means, the cause and the next action."""
    return render("status.standing", answer)


def lights(answer: Assessment) -> Markup:
    return render("status.lights", answer)


def checklist(answer: Assessment) -> Markup:
    """The recovery steps; nothing where no incident is running."""
    return render("status.checklist", answer)


def dashboard(answer: Assessment) -> Markup:
    """The protocol's seven-field snapshot."""
    return render("status.dashboard", answer)


def anchor(items: Sequence[AnchorItem]) -> Markup:
    return render("status.anchor", items)


def evidence(
    finding: Finding, answer: Message, source: Message | None, index: int, asked: str = ""
) -> Markup:
    """The claim in the answer at `index`, a reply to `asked`, beside what speaks against it."""
    claim = _quoted(answer, finding.quote, "fail" if finding.fails else "warn", finding.span)
    against = _quoted(source, finding.source_quote, "source") if source else finding.source_quote
    expected = finding.expected.removeprefix(f"message {finding.source}: ") if source else finding.expected
    return render("status.evidence", finding, index, asked, claim, expected, source, against)


def empty(title: str, text: str) -> Markup:
    """Says why there is nothing to show, and what to do about it."""
    return render("basics.empty", title, text)


def notice(text: str, tone: str = "info") -> Markup:
    """A message that may hold untrusted text, which `st.error` may not. Tones: info, ok, warn, fail."""
    return render("basics.notice", text, tone)


def copy_button(label: str, text: str, after: str = "") -> Markup:
    """Puts `text` on the clipboard, then shows `after` if there is something to add."""
    return render("basics.copy_button", label, text, after)


def _quoted(message: Message, quote: str, tone: markup.Tone, span: tuple[int, int] | None = None) -> Markup:
    calls = (f"{call.name} {call.arguments}" for call in message.tool_calls)
    for text in (message.text, *calls, *(document.text for document in message.documents)):
        for mark in markup.locate(text, quote, tone, span):
            return markup.excerpt(text, mark)
    return markup.excerpt(quote, markup.Mark(0, len(quote), tone)) if quote else Markup()
