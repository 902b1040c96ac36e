"""The pages' plain words and signs for the protocol's terms. A sign goes wherever a colour does."""

from sdxs.protocol.terms import Light, State, Tier

SIGN = {
    State.STABLE: "●",
    State.UNSTABLE: "▲",
    State.RECOVERY: "◆",
    State.SAFE_STOP: "■",
    Light.OK: "✓",
    Light.WARN: "!",
    Light.FAIL: "✕",
    Light.UNCHECKED: "–",
}
LIGHT = {Light.OK: "OK", Light.WARN: "Warning", Light.FAIL: "Failed", Light.UNCHECKED: "Not checked"}
ROLE = {
    "injected": "Injected by the harness",
    "system": "System",
    "user": "User",
    "assistant": "Assistant",
    "tool": "Tool result",
    "sdxs": "SDX-S",
}
SENT = {
    "nudge": "a nudge to the model",
    "feedback": "a correction sent to the model",
    "reset": "a reset: the model starts from a fresh context",
    None: "sent to the model",
}
TIER = {
    Tier.RULES: "the rules",
    Tier.LOCAL: "the local model",
    Tier.JUDGE: "the judge",
    Tier.SOURCES: "the source check",
    Tier.ORACLE: "an oracle",
}
OUTCOME = {
    "open": ("Not fixed", "The conversation has not recovered from this fault."),
    "safe_stop": (
        "Needs a person",
        "Trying again will not help. It needs new input, a smaller task or a person.",
    ),
    "corrected": ("Corrected", "A later answer passed the failed check, or withdrew the claim."),
    "left_behind": ("Left behind", "The conversation moved on, and the fault was never corrected."),
    "released": ("Released", "A person ended the stop."),
    "dismissed": ("Dismissed", "An operator dismissed the finding, so it no longer affects the state."),
    "superseded": ("Superseded", "A later check no longer finds this fault. Its link and notes are kept."),
}
REACTION = {  # the outcomes of a rejection, which only the user can tell
    "open": "The assistant answered again, and the user has not said whether that helped.",
    "corrected": "The user accepted a later answer.",
    "left_behind": "The assistant answered again, and the user moved on without saying that it helped.",
}
MEASURE = {"wrong": "Went wrong", "rejected": "Rejected", "proven": "Failed a check"}
VERDICT = {
    "confirmed": "Confirmed",
    "false_alarm": "False alarm",
    "missed": "Missed fault",
    "disputed": "Disputed",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief_number(number: float) -> str:
    return f"{number / 1e6:,.1f} million" if number >= 1e6 else f"{number:,.0f}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def money(dollars: float) -> str:
    return "under $0.01" if 0 < dollars < 0.005 else f"${max(dollars, 0):,.2f}"
