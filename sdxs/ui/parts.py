"""Small pieces of HTML about one answer or incident. Join them with `+`, and draw them with `view.show`."""

from collections.abc import Sequence

from markupsafe import Markup

from sdxs.protocol.results import AnchorItem, Assessment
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


def empty(title: str, text: str) -> Markup:
    """Says why there is nothing to show, and what to do about it."""
    return render("basics.empty", title, text)


def notice(text: str, tone: str = "info") -> Markup:
    """A message that may hold untrusted text, which `st.error` may not. Tones: info, ok, warn, fail."""
    return render("basics.notice", text, tone)


def copy_button(label: str, text: str, after: str = "") -> Markup:
    """Puts `text` on the clipboard, then shows `after` if there is something to add."""
    return render("basics.copy_button", label, text, after)
