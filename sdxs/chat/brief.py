"""The fresh-start brief: a reset as text, to paste into a new chat anywhere."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from sdxs.chat.context import language_in, rejections
from sdxs.checks.analysis.calls.effects import describe
from sdxs.checks.analysis.hindsight.features import cues
from sdxs.checks.analysis.text import Passage, clip
from sdxs.checks.analysis.verbs import past_forms
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import DEFAULT
from sdxs.protocol.results import AnchorItem, Assessment, Incident
from sdxs.protocol.speakers import is_typed, own_words
from sdxs.protocol.terms import Dimension
from sdxs.wording import phrases

_VERBATIM = 4000  # characters of one message or document
_ENOUGH = 200  # characters of requests, short of which earlier ones are added
_REQUESTS, _TRIES, _FILES, _CORRECTIONS = 4, 8, 5, 3


def brief(
    messages: Sequence[Message],
    answers: Sequence[Assessment],
    incident: Incident | None,
    anchor: Sequence[AnchorItem] = (),
) -> str:
    """The goal, inputs and constraints in the user's words, a line for each try, and the latest error.

    With no incident, it is the task as `anchor` has it. None of the failed dialogue is in it.
    """
    end, rejected = incident.opened_at if incident else len(messages), rejections(answers)
    typed = [i for i, m in enumerate(messages[:end]) if is_typed(m) and i not in rejected]
    typed = [i for i in typed if not DEFAULT.asks_for_dashboard(messages[i].text[:100])]
    words = phrases(language_in(messages[index] for index in reversed(typed)), "brief")
    asked = _requests(messages, typed)
    goals = [_verbatim(own_words(messages[index])) for index in asked]
    items = [item for item in (incident.anchor if incident else anchor) if item.source not in asked]
    items = [item for item in items if item.kind != "goal" or item.source in (None, *typed[-_REQUESTS:])]
    failed = [answer for answer in answers if incident and answer.index in incident.answers]
    documents = [d for index in typed for d in messages[index].documents if d.text][-3:]
    sections = {
        "goal": ["\n\n".join(goals)],
        "background": [f"- {item.text}" for item in items if item.kind in ("goal", "input")],
        "constraints": [f"- {item.text}" for item in items if item.kind in ("constraint", "format")],
        "corrected": _corrections(answers, end),
        "material": [f"[{document.name}]\n{_verbatim(document.text)}" for document in documents],
        "tried": _tries(messages, failed, words),
        "error": [_error(messages, failed, incident)] if incident else [],
    }
    parts = ["\n".join((words[name], *lines)) for name, lines in sections.items() if any(lines)]
    return "\n\n".join((*parts, words["ask" if incident else "go_on"]))


def latest_brief(monitor: Monitor) -> str:
    """That of the session's latest incident."""
    incident = max(monitor.incidents, key=lambda incident: incident.answers[-1], default=None)
    return brief(monitor.messages, monitor.answers, incident, monitor.anchor)


def _requests(messages: Sequence[Message], typed: list[int]) -> list[int]:
    """The latest request, and those before it while they say too little: "go ahead" names no goal."""
    asked: list[int] = []
    for index in reversed(typed[-_REQUESTS * 3 :]):
        sizes = [len(own_words(messages[i])) for i in (*asked, index)]
        if sum(sizes[:-1]) >= _ENOUGH or len(asked) == _REQUESTS:
            break
        asked += [index] * (sizes[-1] > 15 or not asked)
    return asked[::-1]


def _corrections(answers: Sequence[Assessment], end: int) -> list[str]:
    """The user's earlier objections that it was not what they asked for. They still hold in a new chat."""
    found = (answer.rejection for answer in answers if answer.index < end)
    objections = (
        one for one in found if one and one.dimension is Dimension.INSTRUCTIONS and not one.admitted
    )
    return [f"- {clip(one.source_quote, 300)}" for one in objections][-_CORRECTIONS:]


def _verbatim(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _VERBATIM else f"{text[: _VERBATIM * 3 // 4]}\n[…]\n{text[-_VERBATIM // 4 :]}"


def _tries(messages: Sequence[Message], failed: Sequence[Assessment], words: dict[str, str]) -> list[str]:
    lines = []
    for answer in failed[-_TRIES:]:
        start = next((i for i in reversed(range(answer.index)) if is_typed(messages[i])), -1)
        calls = (call for message in messages[start + 1 : answer.index + 1] for call in message.tool_calls)
        paths = (
            PurePosixPath(path.replace("\\", "/")) for call in calls for path in describe(call, DEFAULT).files
        )
        files = list(dict.fromkeys(path.name for path in paths if path.suffix))[-_FILES:]
        line = _approach(messages[answer.index]) or words["answered"]
        line += f" {words['files'].format(files=', '.join(files))}" * bool(files)
        if answer.rejection and answer is not failed[-1] and not answer.rejection.admitted:
            line += f" {words['result'].format(result=clip(answer.rejection.source_quote))}"
        lines.append(f"- {line}")
    return list(dict.fromkeys(lines))


def _approach(answer: Message) -> str:
    """The sentence that says most of what was done. Apologies and bare claims of success are left out."""
    if answer.tool_calls:
        return describe(answer.tool_calls[0], DEFAULT).label[:100]

    def weight(sentence: Passage) -> float:
        acts = not past_forms(sentence.lexicon).isdisjoint(sentence.words) or bool(
            cues("diagnoses", sentence)
        )
        return min(len(sentence.content), 6) + 3 * acts + 2 * ("`" in sentence.text)

    sentences = [
        sentence
        for sentence in Passage(answer.text[:6000]).sentences[:12]
        if len(sentence.content) > 2
        and not sentence.text.endswith("?")
        and not cues("apologises concedes invites", sentence)
    ]
    best = max(sentences, key=weight).text if sentences else ""
    return clip(best.strip("-*#: ").replace("**", "") + "…" * best.endswith(":"), 160)


def _error(messages: Sequence[Message], failed: Sequence[Assessment], incident: Incident) -> str:
    found = [finding for answer in failed[-1:] for finding in answer.findings if finding.fails]
    finding = next((one for one in found if one.in_hindsight), None) or (*found, incident.finding)[0]
    if finding.in_hindsight and (finding.source or 0) < len(messages):
        said = (message for message in reversed(messages[: (finding.source or 0) + 1]) if is_typed(message))
        return _verbatim(own_words(next(said, Message(role="user"))))
    return ": ".join(filter(None, (finding.reason, finding.evidence)))
