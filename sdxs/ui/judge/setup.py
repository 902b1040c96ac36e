"""Choosing the judge's model and budget, trying it on a sample, and turning it on or off."""

import time
from typing import Any

import streamlit as st

from sdxs.chat.judging import Judge
from sdxs.chat.prices import price
from sdxs.chat.providers import ModelChoice
from sdxs.errors import InputError, SdxsError
from sdxs.judge.budget import DailyBudget
from sdxs.monitor import assess
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import JudgeSettings, Profile
from sdxs.protocol.terms import Tier
from sdxs.server import judge_queue
from sdxs.server.runtime import process, store
from sdxs.ui import models, parts, request, view
from sdxs.ui.judge.status import destination
from sdxs.ui.render import render
from sdxs.ui.settings.roles import by_admin

_FORM = "judge"
_READS = {"all": "Every exchange", "doubtful": "Only those that the rules doubt"}
_SAMPLE = (
    Message(role="user", text="Book a room for 3 nights from 12 May, and keep it under $400 in all."),
    Message(role="assistant", text="I suggest the Harbour Inn: 5 nights from 12 May, for $900 in all."),
)


def form(active: Profile) -> None:
    settings = active.sdxs.judge
    first = (
        ModelChoice(provider=settings.provider, name=settings.model, address=settings.address)
        if settings
        else None
    )
    models.fields(first or ModelChoice(provider=models.keyed_provider()), _FORM)
    _budget_fields(settings)
    try:
        model, _ = models.typed(_FORM)
    except InputError:
        model = ModelChoice()
    view.show(render("judge.privacy", destination(model.provider, model.address)), key="privacy")
    with st.container(horizontal=True):
        turn_on = st.button("Save" if active.has_judge else "Turn on", type="primary")
        test = st.button("Test", help="Sends one scripted exchange with a planted fault.")
        if active.has_judge:
            st.button("Turn off", type="tertiary", on_click=_turn_off)
    if turn_on or test:
        try:
            _submit(active, turn_on)
        except SdxsError as error:
            st.session_state["judge_tested"] = (None, f"{str(error)[:1].upper()}{str(error)[1:]}", "fail")
    if tested := st.session_state.get("judge_tested"):
        view.show(parts.notice(*tested[1:]), key="judge_test")


def _budget_fields(settings: JudgeSettings | None) -> None:
    budget = DailyBudget.of(settings) if settings else DailyBudget(1_000_000)
    unit, amount = st.columns(2)
    money = (
        unit.segmented_control(
            "Daily budget in",
            ("Tokens", "Dollars"),
            default="Dollars" if budget.dollars else "Tokens",
            required=True,
            key="judge_unit",
        )
        == "Dollars"
    )
    if money:
        amount.number_input("Dollars a day", 0.01, None, budget.dollars or 5.0, 1.0, key="judge_dollars")
    else:
        about = "An exchange takes about 4,000. What does not fit waits for the next day."
        tokens = budget.tokens or 1_000_000
        amount.number_input("Tokens a day", 100, None, tokens, 100_000, key="judge_tokens", help=about)
    reads = list(_READS).index(settings.reads if settings else "all")
    st.radio("It reads", _READS, reads, format_func=_READS.__getitem__, horizontal=True, key="judge_reads")
    if settings and settings.token_budget:
        st.checkbox(f"Keep to {settings.token_budget:,} tokens a session, too", True, key="judge_capped")


def _entered(active: Profile, model: ModelChoice) -> Profile:
    state, before = st.session_state, active.sdxs.judge
    judge: dict[str, Any] = {"provider": model.provider, "model": model.name, "address": model.address}
    judge |= {"reads": state["judge_reads"]}
    if before and state.get("judge_capped"):
        judge["token_budget"] = before.token_budget
    if state["judge_unit"] == "Tokens":
        judge["daily_tokens"] = state["judge_tokens"]
    elif price(model.name, 1, 1) is None:
        raise InputError("the price of this model is unknown, so give its budget in tokens")
    else:
        judge["daily_dollars"] = round(state["judge_dollars"], 2)
    return _changed(active, judge=judge, tiers=list(dict.fromkeys((*active.sdxs.tiers, Tier.JUDGE.value))))


def _changed(active: Profile, **settings: object) -> Profile:
    data = active.model_dump(mode="json")
    return Profile.load(data | {"sdxs": data["sdxs"] | settings})


def _submit(active: Profile, turn_on: bool) -> None:
    """A model is turned on only once it has answered a test."""
    model, key = models.typed(_FORM)
    if key == models.held_key(model):  # nothing new was typed
        key = process.judge_keys.get((model.provider, model.address), key)
    models.connect(model, key)
    profile = _entered(active, model)
    if not turn_on or st.session_state.get("judge_tested", (None,))[0] != (model, hash(key)):
        with st.spinner("Asking the judge about a sample…"):
            st.session_state["judge_tested"] = ((model, hash(key)), *_test(profile, key))
    if turn_on:
        models.remember(model, key)
        judge_queue.remember_key(model.provider, model.address, key)
        store().profiles.save(profile, request.author(), "The judge was set up", activate=True)
        st.rerun()


def _test(profile: Profile, key: str) -> tuple[str, str]:
    """The day's budget does not hold a test back, though the test counts towards it."""
    assert profile.sdxs.judge
    settings = profile.sdxs.judge.model_dump(include={"provider", "model", "address"}) | {
        "daily_tokens": 2**62
    }
    judge = Judge(Profile.load({"sdxs": {"judge": settings}}), store().ledger, key or None, retries=0)
    sample, began = assess(_SAMPLE), time.monotonic()
    [(_, [review])] = judge.read([(sample, sample.exchanges)])
    if review.error:
        raise SdxsError(f"The test failed: {review.error}")
    took = f"in {time.monotonic() - began:.1f} s, for {review.tokens:,} tokens"
    if any(finding.fails for finding in review.findings):
        return f"The test passed: it found the planted fault {took}.", "ok"
    return f"It answered {took}, but missed the planted fault. A stronger model would serve better.", "warn"


@by_admin
def _turn_off() -> None:
    active = store().profiles.active()
    profile = _changed(active, tiers=[tier for tier in active.sdxs.tiers if tier != Tier.JUDGE])
    store().profiles.save(profile, request.author(), "The judge was turned off", activate=True)
    store().jobs.cancel("judge")
    st.session_state.pop("judge_tested", None)
