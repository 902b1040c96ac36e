"""The ids under which the judge reports. Each team rule that code cannot check has one of its own."""

import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache

from sdxs.checks import catalog
from sdxs.checks.analysis.instructions.compiler import compile_message
from sdxs.checks.rule import Rule
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import JUDGE_REJECTED
from sdxs.protocol.terms import Tier, Trigger

TRIGGER = Trigger.FORMAT_VIOLATED
_ID_CHARS = 40


@dataclass(frozen=True)
class JudgeRule:
    id: str
    title: str
    trigger: Trigger = TRIGGER
    status: str = "judge"
    version: int = 1


def listed_rules(profile: Profile) -> list[Rule | JudgeRule]:
    """The judge's, while there is a judge, and then those in code."""
    own = [
        JudgeRule(Tier.JUDGE.value, "The judge finds a fault in an exchange", Trigger.UNSUPPORTED),
        JudgeRule(
            JUDGE_REJECTED, "The judge reads the user's next message as a rejection", Trigger.UNSUPPORTED
        ),
    ]
    judged = [*own, *plain_rules(profile)] if profile.has_judge else []
    return [*judged, *(rule for _, rule in sorted(catalog.all_rules().items()))]


def plain_rules(profile: Profile) -> list[JudgeRule]:
    """Muted ones too. An id is made from the rule's words, so a reworded rule starts a new record."""
    rules = (JudgeRule(_id(line), line) for line in profile.sdxs.rules if not _code_checks(line))
    return list({rule.id: rule for rule in rules}.values())


def asked_rules(profile: Profile) -> list[JudgeRule]:
    levels = profile.sdxs.rule_levels
    return [r for r in plain_rules(profile) if TRIGGER in profile.enabled and levels.get(r.id) != "OFF"]


@lru_cache(maxsize=1024)
def _code_checks(line: str) -> bool:
    compiled = compile_message(line, typed=False).rules
    return bool(compiled) and all(rule.kind != "unchecked" for rule in compiled)


def _id(line: str) -> str:
    name = "_".join(re.findall(r"\w+", line.lower()))
    if not 0 < len(name) <= _ID_CHARS:
        digest = hashlib.sha256(line.encode(errors="replace")).hexdigest()[:4]
        name = f"{name[:_ID_CHARS].rpartition('_')[0]}_{digest}"
    return f"team.{name}"
