"""What a model is sent. The transcript only grows; the context is derived from it."""

import math
from collections.abc import Iterator
from typing import Any

from sdxs.checks.language import Language, detect, languages, stem
from sdxs.checks.text import Passage
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import State


def context_of(monitor: Monitor, before: int | None = None) -> list[Message]:
    """The context for the next answer, or the one that the answer at `before` was given."""
    return [message for _, message in placed(monitor, before)]


def placed(monitor: Monitor, before: int | None = None) -> list[tuple[int | None, Message]]:
    """The same, each message with its index in the transcript; None for what a reset brought."""
    context: list[tuple[int | None, Message]] = []
    for index, message in enumerate(monitor.messages[:before]):
        if message.context:
            context = [(None, part) for part in message.context]
        elif not is_command(monitor, message):
            context.append((index, message))
    return context


def is_command(monitor: Monitor, message: Message) -> bool:
    return message.role == "user" and monitor.profile.asks_for_dashboard(message.text[:100])


def requests(monitor: Monitor) -> Iterator[tuple[int, Message]]:
    """The user's messages, newest first, without commands to SDX-S and bare calls to try again."""
    for index in reversed(range(len(monitor.messages))):
        message = monitor.messages[index]
        if message.role == "user" and not is_command(monitor, message) and not is_retry(message):
            yield index, message


def is_retry(message: Message) -> bool:
    """Whether it only says that the answer was wrong, as "no, fix it" does."""
    if message.documents or len(message.text) > 100:
        return False
    said, retry = Passage(message.text), set(map(stem, heard("retry")))
    return said.content <= retry and not retry.isdisjoint(said.stems) and len(said.words) > 1


def heard(name: str) -> set[str]:
    """One of the word lists, in all languages."""
    tables = (language["recovery"] for language in languages().values() if "recovery" in language)
    return {word for table in tables for word in table["heard"][name].split()}


def language_of(monitor: Monitor) -> Language:
    """That of the user's latest words which tell; English where SDX-S has no wording for it."""
    for _, message in requests(monitor):
        words = Passage(Passage(message.text[:4000]).prose).words
        if (language := detect(words, None)) and "recovery" in language:
            return language
    return languages()["en"]


def wording(monitor: Monitor) -> dict[str, Any]:
    return dict(language_of(monitor)["recovery"])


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
    for index, message in placed(monitor, before):
        size = tokens_in(message)
        total += size
        if message.role == "assistant":
            after_failure = index in failed
        if after_failure and (message.role != "user" or is_retry(message)):
            spent += size
    return spent / total if total else 0.0


def attempts_here(monitor: Monitor) -> int:
    """How many failed attempts of the open incidents the present context holds."""
    tried = {
        index
        for incident in monitor.incidents
        if incident.closed_at is None or incident.closed_at == monitor.latest.index
        for index in (*incident.answers, *incident.attempts)
    }
    tried &= failed_answers(monitor)
    return sum(index in tried for index, _ in placed(monitor))


def tokens_in(message: Message) -> int:
    """An estimate, the same for every role: four bytes a token."""
    texts = (message.text, *(c.arguments for c in message.tool_calls), *(d.text for d in message.documents))
    return math.ceil(sum(len(text.encode()) for text in texts) / 4)
