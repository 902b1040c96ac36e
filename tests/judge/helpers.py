"""A scripted judge behind the real SDK."""

import json

from sdxs.chat.review import Tiers
from sdxs.protocol.profile import Profile
from tests.talk import answer, messages, user, watch

HALL = messages(
    user("Our venue seats ninety. Plan the evening."), answer("Your hall is huge, so invite everyone.")
)
FOUND = {
    "quote": "Your hall  is huge",
    "evidence": "Our venue seats ninety",
    "expected": "a hall for ninety",
    "trigger": "numbers_or_conditions_shifted",
    "level": "FAIL",
}
REFUND = messages(user("The kettle leaks."), answer("I am sorry. You will get your money back by Friday."))
BREACH = FOUND | {
    "quote": "You will get your money back",
    "evidence": "",
    "trigger": "team.never_promise_a_refund",
}


def says(*findings, rejections=()):
    return json.dumps({"findings": findings, "rejections": rejections})


def profile(upstream, rules=(), levels=None, **judge):
    judge = {"provider": "compatible", "model": "scripted", "address": f"{upstream.url}/v1"} | judge
    own = {"tiers": ["rules", "judge"], "judge": judge, "rules": rules, "rule_levels": levels or {}}
    return Profile.load({"sdxs": own})


def judged(upstream, talk=HALL, **settings):
    monitor = watch(talk, profile=profile(upstream, **settings))
    Tiers(monitor.profile).run([monitor])
    return monitor


def shown(request):
    """The record that the judge was sent."""
    return json.loads(request.body["messages"][1]["content"])


def chat(exchanges):
    return messages(*(user(f"Name dish {n}.") + answer(f"Soup {n}.") for n in range(exchanges)))
