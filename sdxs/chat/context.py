"""What a model is sent. The transcript only grows; the context is derived from it."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from sdxs.checks.analysis.text import Passage
from sdxs.checks.languages import ENGLISH, detect
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment
from sdxs.protocol.speakers import is_typed, own_words
from sdxs.protocol.terms import State
from sdxs.wording import LANGUAGES, phrases


def context_of(monitor: Monitor, before: int | None = None) -> list[Message]:
    """The context for the next answer, or the one that the answer at `before` was given."""
    return [message for _, message in placed(monitor, before)]


def placed(monitor: Monitor, before: int | None = None) -> list[tuple[int | None, Message]]:
    """The same, each message with its index in the transcript; None for what a reset brought."""
    context: list[tuple[int | None, Message]] = []
    for index, message in enumerate(monitor.messages[:before]):
        if message.context:
            context = [(None, _afresh(part)) for part in message.context]
        elif not is_command(monitor, message):
            context.append((index, message))
    return context


def _afresh(message: Message) -> Message:
    """No reasoning outlives a reset."""
    return (
        message.model_copy(update={"reasoning": message.reasoning.spent()}) if message.reasoning else message
    )


def is_command(monitor: Monitor, message: Message) -> bool:
    return message.role == "user" and monitor.profile.asks_for_dashboard(message.text[:100])


def requests(monitor: Monitor) -> Iterator[tuple[int, Message]]:
    """The user's messages, newest first, without commands to SDX-S, rejections and calls to try again."""
    rejected = rejections(monitor.answers)
    for index in reversed(range(len(monitor.messages))):
        message = monitor.messages[index]
        if is_typed(message) and not (index in rejected or is_command(monitor, message) or is_retry(message)):
            yield index, message


def rejections(answers: Iterable[Assessment]) -> set[int]:
    """The messages in which the user rejected one of these answers."""
    return {found.source or 0 for answer in answers if (found := answer.rejection) and not found.admitted}


def row_of_rejections(monitor: Monitor) -> list[int]:
    """Those of the running row, if the latest answer is in it."""
    latest = monitor.latest
    row = [answer for answer in monitor.answers if answer.rejection][-latest.rejections :]
    return sorted(rejections(row)) if latest.rejections else []


def is_retry(message: Message, shortest: int = 2) -> bool:
    """Whether it only says "no, fix it", or the like. A single word may be the answer to a question."""
    if message.documents or len(message.text) > 100:
        return False
    said = Passage(message.text)
    retry = said.lexicon.stems("stance.retry")
    return (
        said.content <= retry
        and not retry.isdisjoint(map(said.lexicon.stem, said.words))
        and len(said.words) >= shortest
    )


def language_in(messages: Iterable[Message]) -> str:
    """That of the first words which tell; English where SDX-S has no wording for it."""
    codes = (detect(Passage(own_words(message)[:4000]).prose.lstrip()) for message in messages)
    return next((code for code in codes if code in LANGUAGES), ENGLISH)


def wording(monitor: Monitor, table: str = "") -> dict[str, Any]:
    """What SDX-S says to a model, in the conversation's language."""
    return phrases(language_in(message for _, message in requests(monitor)), table)


def failed_answers(monitor: Monitor) -> set[int]:
    """Those with a failing check, and those that ended a recovery cycle without passing it."""
    attempts = {index for incident in monitor.incidents for index in incident.attempts}
    return {
        answer.index
        for answer in monitor.answers
        if any(finding.fails for finding in answer.findings)
        or (answer.index in attempts and answer.state is State.RECOVERY)
    }


def pollution(monitor: Monitor, before: int | None = None) -> float:
    """The share of the context's tokens that failed answers and their corrections take."""
    failed, spent, total, after_failure = failed_answers(monitor), 0, 0, False
    rejected = rejections(monitor.answers)
    for index, message in placed(monitor, before):
        size = tokens_in(message)
        total += size
        if message.role == "assistant":
            after_failure = index in failed
        if after_failure and (message.role != "user" or index in rejected or is_retry(message)):
            spent += size
    return spent / total if total else 0.0


def attempts_here(monitor: Monitor) -> int:
    """How many failed attempts of the open incidents the present context holds."""
    tried = {
        index
        for incident in monitor.incidents
        if incident.closed_at in (None, monitor.latest.index)
        for index in (*incident.answers, *incident.attempts)
    }
    tried &= failed_answers(monitor)
    return sum(index in tried for index, _ in placed(monitor))


def tokens_in(message: Message) -> int:
    """An estimate, the same for every role: four bytes a token."""
    texts = (message.text, *(c.arguments for c in message.tool_calls), *(d.text for d in message.documents))
    return math.ceil(sum(len(text.encode()) for text in texts) / 4)
