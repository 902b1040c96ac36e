"""The judge at work: it reads exchanges a few at a time, within its budgets, and waits where it must."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from typing import Any

from sdxs.chat.prices import price
from sdxs.chat.providers import Provider, ProviderError, connect
from sdxs.checks.analysis.text import clip
from sdxs.errors import InputError
from sdxs.judge import prompt
from sdxs.judge.budget import DailyBudget, Ledger, MemoryLedger, Spending, today
from sdxs.judge.findings import verified
from sdxs.judge.record import record, size
from sdxs.monitor import Monitor
from sdxs.protocol.boundary import MANDATES, admit, escalations
from sdxs.protocol.events import Review, judge_reviews
from sdxs.protocol.exchanges import ExchangeSpan
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import JudgeSettings, Profile
from sdxs.protocol.terms import Dimension, Tier

AT_ONCE = 4  # calls
_RECORD_BYTES, _LEAST_BYTES = 11_500, 600
_REPLY_TOKENS = 8_000  # at most; a model's thinking counts towards it
_USUAL_REPLY_TOKENS = 500
_BYTES_A_TOKEN = 3.3  # about right for this JSON in English, and on the safe side in Russian
_BLOCKED_SECONDS = 60  # after a refused key or a used budget, which no quick retry mends
_LONGEST_WAIT = 900
_SETUP_FAULTS = (401, 402, 403, 404)
_log = logging.getLogger(__name__)

Assignment = tuple[Monitor, Sequence[ExchangeSpan]]


class Unread(Exception):
    """Why an exchange was not read. With `wait`, the seconds after which it may well be."""

    def __init__(self, reason: str, wait: float | None = None, spent: Spending | None = None) -> None:
        super().__init__(clip(reason, 300))
        self.wait, self.spent = wait, spent or Spending()


class Judge:
    """`retries` is how often a call waits in place for a busy provider. The app queues it instead."""

    def __init__(
        self, profile: Profile, ledger: Ledger | None = None, key: str | None = None, retries: int = 4
    ) -> None:
        self.profile, self.key, self.settings = profile, key, profile.sdxs.judge or JudgeSettings(model="?")
        self.name = f"{self.settings.provider}/{self.settings.model}" if profile.sdxs.judge else ""
        self.resumes = 0.0  # by the monotonic clock; no call is made before it
        self.waits_for = ""
        self.ledger, self._retries = ledger or MemoryLedger(), retries
        self._system = prompt.system(profile)
        self._failures = 0  # in a row

    def due(self, monitor: Monitor, start: int = 0) -> list[ExchangeSpan]:
        """Those that it has not tried, from `start` on, and those that wait for another try."""
        tried, spans = judge_reviews(monitor.events), monitor.exchanges
        if self.settings.reads == "doubtful":
            doubts = set(MANDATES[Tier.JUDGE].runs_on)
            doubted = {answer.index for answer in monitor.answers if escalations(answer) & doubts}
            spans = [span for span in spans if not doubted.isdisjoint(range(span.start, span.reply + 1))]
        return [s for s in spans if (tried[s.reply].waiting if s.reply in tried else s.reply >= start)]

    def read(self, work: Sequence[Assignment]) -> Iterator[tuple[Monitor, list[Review]]]:
        """Reviews as they arrive. Under a session's own budget, its exchanges go one after another."""
        capped = self.settings.token_budget is not None
        with ThreadPoolExecutor(AT_ONCE) as pool:
            running = {}
            for monitor, spans in work:
                messages, spent = list(monitor.messages), _tokens_spent(monitor)
                for run in [spans] if capped else [[span] for span in spans]:
                    running[pool.submit(self._read, messages, run, spent)] = monitor
            try:
                yield from ((running[done], done.result()) for done in as_completed(running))
            finally:
                pool.shutdown(cancel_futures=True)

    def estimate(self, messages: Sequence[Message], span: ExchangeSpan) -> Spending:
        return self._expected(record(messages, span, _RECORD_BYTES))

    @cached_property
    def priced(self) -> bool:
        return price(self.settings.model, 1, 1) is not None

    def _read(self, messages: list[Message], spans: Sequence[ExchangeSpan], spent: int) -> list[Review]:
        reviews: list[Review] = []
        for span in spans:
            try:
                reviews += self._review(messages, span, spent + sum(one.tokens for one in reviews))
            except Unread as why:
                reviews.append(self._event(span.reply, why.spent, error=str(why), waiting=bool(why.wait)))
            except Exception as error:  # its text may hold a key or a prompt, so only its kind is kept
                _log.error("the judge failed: %s", type(error).__name__)
                reviews.append(
                    self._event(span.reply, Spending(), error=f"it failed ({type(error).__name__})")
                )
        return reviews

    def _review(self, messages: list[Message], span: ExchangeSpan, spent: int) -> list[Review]:
        """One for the reply, and one for each earlier step that it finds fault with."""
        if not self.profile.sdxs.judge:
            raise Unread("no judge is set; name a provider and a model under sdxs.judge in the profile")
        left = (self.settings.token_budget or math.inf) - spent
        room = min((left - 2 * _USUAL_REPLY_TOKENS) * _BYTES_A_TOKEN - size(self._system), _RECORD_BYTES)
        if room < _LEAST_BYTES:
            raise Unread(f"too little is left of the session's {self.settings.token_budget:,} tokens")
        text = record(messages, span, int(room))
        reply, used = self._ask(text, int(min(_REPLY_TOKENS, left - self._tokens_read(text))))
        if (found := verified(reply, messages, span, self.profile)) is None:
            raise Unread("its reply was not the JSON that was asked for", spent=used)
        return [
            self._event(
                index,
                used if index == span.reply else Spending(),
                findings=admit(Tier.JUDGE, self.name, (f for at, f in found if at == index), messages[index]),
            )
            for index in sorted({span.reply, *(at for at, _ in found)})
        ]

    def _event(self, index: int, used: Spending, **outcome: object) -> Review:
        dimensions = [dimension for dimension in Dimension if dimension in self.profile.dimensions]
        about = {"kind": "review", "index": index, "tier": Tier.JUDGE, "model": self.name}
        cost = {"tokens": used.tokens, "dollars": used.dollars if self.priced else None}
        return Review.model_validate(about | cost | {"dimensions": dimensions} | outcome)

    def _ask(self, text: str, most: int) -> tuple[str, Spending]:
        """Once one call has to wait, the others do not try."""
        if time.monotonic() < self.resumes:
            raise Unread(self.waits_for, _BLOCKED_SECONDS)
        attempt = 0
        while True:
            try:
                return self._call(text, most)
            except Unread as why:
                if why.wait and (attempt >= self._retries or why.wait >= _BLOCKED_SECONDS):
                    self.resumes, self.waits_for = time.monotonic() + why.wait, str(why)
                elif why.wait:
                    attempt += 1
                    time.sleep(why.wait)
                    continue
                raise

    def _call(self, text: str, most: int) -> tuple[str, Spending]:
        """The expected cost is set aside first, so that calls at the same time keep to the budget."""
        provider, budget, day = self._provider, DailyBudget.of(self.settings), today()
        if budget.dollars and not self.priced:
            raise Unread("the model's price is unknown, so its budget must be in tokens", _BLOCKED_SECONDS)
        if not self.ledger.add(day, expected := self._expected(text), budget):
            raise Unread(f"the daily budget of {budget} is used up", _BLOCKED_SECONDS)
        context = [Message(role="system", text=self._system), Message(role="user", text=text)]
        used = Spending()
        try:
            answer = provider.reply(context, json_schema=self._schema(), max_tokens=most)
            read = answer.input_tokens or self._tokens_read(text)
            written = answer.output_tokens or math.ceil(size(answer.text) / _BYTES_A_TOKEN)
            used = self._cost(read, written, answer.cached_tokens or 0)
        except ProviderError as error:
            used = self._cost(*error.tokens) if any(error.tokens) else used
            raise Unread(str(error), self._wait(error), used) from None
        finally:
            self.ledger.add(day, used + expected * -1)
        if answer.interrupted:  # a full reply limit would be full again; a broken stream need not break
            raise Unread(answer.interrupted, None if answer.output_tokens else self._backoff(), used)
        if time.monotonic() >= self.resumes:  # or else a call beside this one has just had to wait
            self._failures, self.waits_for = 0, ""
        return answer.text, used

    def _schema(self) -> dict[str, Any]:
        return prompt.schema(self.profile, bounded=self.settings.provider in ("compatible", "ollama"))

    def _wait(self, error: ProviderError) -> float | None:
        if error.transient:
            return min(error.retry_after or self._backoff(), _LONGEST_WAIT)
        return _BLOCKED_SECONDS if error.status in _SETUP_FAULTS else None

    def _backoff(self) -> float:
        """It doubles with each round of failed calls."""
        self._failures += 1
        return float(min(2 ** min(self._failures // 2, 10), _LONGEST_WAIT))

    @cached_property
    def _provider(self) -> Provider:
        settings = self.settings
        try:
            return connect(settings.provider, settings.model, key=self.key, base_url=settings.address or None)
        except InputError as error:
            raise Unread(str(error), _BLOCKED_SECONDS) from None

    def _tokens_read(self, text: str) -> int:
        return math.ceil(size(self._system + text) / _BYTES_A_TOKEN)

    def _expected(self, text: str) -> Spending:
        return self._cost(self._tokens_read(text), _USUAL_REPLY_TOKENS)

    def _cost(self, read: int, written: int, cached: int = 0) -> Spending:
        return Spending(1, read + written, price(self.settings.model, read, written, cached) or 0.0)


def _tokens_spent(monitor: Monitor) -> int:
    return sum(event.tokens for event in monitor.events if isinstance(event, Review))
