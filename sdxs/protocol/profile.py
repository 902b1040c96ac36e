"""The profile: the published SDX-S keys, and the product's own settings under `sdxs`."""

import difflib
import hashlib
import json
import re
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from sdxs.errors import InputError, explain
from sdxs.protocol.record import Record
from sdxs.protocol.results import ORACLE, Assessment
from sdxs.protocol.terms import MEANING, Dimension, Level, State, Step, StopAction, StopCondition, Trigger


class _Section(Record):
    """Teams keep notes of their own in a profile, so only a near miss of a real key is refused."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="after")
    def _no_typos(self) -> Self:
        for key in self.model_extra or ():
            if meant := difflib.get_close_matches(key, type(self).model_fields, 1, 0.8):
                raise ValueError(f"{key}: unknown field; did you mean {meant[0]}?")
        return self


class _Own(Record):
    model_config = ConfigDict(extra="forbid")


def _condition(text: str, pattern: str, example: str) -> Dimension:
    match = re.fullmatch(pattern, text.strip())
    if not match or match[1] not in (*Dimension, "TOOL"):
        raise ValueError(f"cannot read {text!r}; write it like {example!r}")
    return Dimension(match[1])


class DashboardSection(_Section):
    command: str = "дашборд"
    show: tuple[str, ...] = tuple(Assessment().dashboard)
    invoke_on: tuple[
        Literal["enter_UNSTABLE", "repeat_RECOVERY", "before_SAFE-STOP", "operator_request"], ...
    ] = (
        "enter_UNSTABLE",
        "repeat_RECOVERY",
        "operator_request",
    )

    @field_validator("show")
    @classmethod
    def _known(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        known = Assessment().dashboard
        if unknown := [field for field in fields if field not in known]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return fields


class Policy(_Section):
    default_state: Literal["STABLE"] = "STABLE"
    on_any_trigger: Literal["STABLE->UNSTABLE"] = "STABLE->UNSTABLE"
    unstable_requires_cause_classification: bool = True
    block_final_synthesis_in_unstable: bool = True
    max_recovery_cycles_before_safe_stop: int = Field(2, ge=1, le=20, strict=True)


class RecoveryStep(_Section):
    id: Step
    goal: str = ""
    action: str = ""
    when: str | None = None

    @cached_property
    def only_for(self) -> Dimension | None:
        return _condition(self.when, r"cause\s*==\s*(\w+)", "cause == TOOLS") if self.when else None

    @model_validator(mode="after")
    def _readable(self) -> Self:
        _ = self.only_for
        return self


class Recovery(_Section):
    steps: tuple[RecoveryStep, ...] = tuple(
        RecoveryStep(id=step, goal=MEANING[step], when="cause == TOOLS" if "TOOL" in step else None)
        for step in Step
    )
    return_to_stable_when: tuple[str, ...] = tuple(f"{dimension} == OK" for dimension in Dimension)
    safe_stop_when: tuple[StopCondition, ...] = tuple(StopCondition)
    safe_stop_allowed_actions: tuple[StopAction, ...] = Field(tuple(StopAction), min_length=1)

    @field_validator("return_to_stable_when")
    @classmethod
    def _readable(cls, lines: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(f"{_condition(line, _MUST_PASS, 'TOOLS == OK')} == OK" for line in lines)

    @cached_property
    def must_pass(self) -> frozenset[Dimension]:
        return frozenset(Dimension(line.split()[0]) for line in self.return_to_stable_when)


_MUST_PASS = r"(\w+)\s*==\s*OK"


class Thresholds(_Own):
    loop_repeats: int = Field(3, ge=2, le=20, description="Times that a call or answer occurs in a loop")
    loop_similarity: float = Field(0.9, ge=0.5, le=1, description="How alike two texts are to be a repeat")
    length_tolerance: float = Field(0.0, ge=0, le=1, description="Share by which a length may miss its limit")
    support_margin: float = Field(
        0.0, ge=-0.5, le=0.5, description="Added to the fitted score at which an unsupported claim fails"
    )
    relapse_answers: int = Field(3, ge=0, le=50, description="Answers within which a relapse reopens")
    pollution: float = Field(0.3, ge=0, le=1, description="Share of failed dialogue that forces a reset")
    fresh_start_messages: int = Field(25, ge=2, description="Messages after which a fresh start is suggested")


class ToolNote(_Own):
    """What a team knows of one of its tools that the name does not say."""

    description: str = ""  # "refunds an order": matched to the answer's claims as the name is
    safe_to_repeat: bool | None = None  # it has no side effect
    polls: bool = False  # repeating it is no loop


class OracleSpec(_Own):
    kind: Literal["json_schema", "text", "pattern", "number", "file"]
    value: Any  # the schema, text, pattern, number or file name
    fields: dict[str, Any] = Field(default_factory=dict)  # of a JSON file: dotted path, expected value
    tolerance: float = Field(0.0, ge=0)
    name: str = ""


class JudgeSettings(_Own):
    provider: str = "openai"
    model: str = Field(min_length=1)
    address: str = ""  # of a server that is not the provider's own
    reads: Literal["all", "doubtful"] = "all"
    daily_tokens: int | None = Field(None, ge=100)
    daily_dollars: float | None = Field(None, gt=0, allow_inf_nan=False)
    token_budget: int | None = Field(None, ge=100)  # for one session


class Settings(_Own):
    levels: dict[Trigger, Level] = Field(default_factory=dict)  # a trigger's findings all get this level
    rule_levels: dict[str, Literal["OFF", "WARN", "FAIL"]] = Field(default_factory=dict)  # over `levels`
    thresholds: Thresholds = Thresholds()
    rules: tuple[str, ...] = ()  # the team's standing instructions, in plain words
    tools: dict[str, ToolNote] = Field(default_factory=dict)
    oracles: tuple[OracleSpec, ...] = ()
    tiers: tuple[Literal["rules", "local", "judge", "sources"], ...] = ("rules",)
    local_model: str = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    judge: JudgeSettings | None = None
    allow_private_sources: bool = False
    max_steps: int = Field(12, ge=1)  # model calls in one turn
    max_tokens: int = Field(100_000, ge=1)  # tokens in one turn

    @field_validator("rule_levels")
    @classmethod
    def _no_oracle(cls, levels: dict[str, str]) -> dict[str, str]:
        if ORACLE in levels:
            raise ValueError("an oracle has no level to set; remove the oracle instead")
        return levels


class Profile(_Section):
    """Which triggers are on, and how recovery runs. A key that is left out has its default."""

    module: str = "SDX-S"
    profile: str = "default"
    notes: str | tuple[str, ...] = ()
    states: tuple[State, ...] = tuple(State)
    integrity_dimensions: tuple[Dimension, ...] = tuple(Dimension)
    dashboard: DashboardSection = DashboardSection()
    triggers: dict[Dimension, tuple[Trigger, ...]] = Field(
        default_factory=lambda: {d: tuple(t for t in Trigger if t.dimension is d) for d in Dimension}
    )
    cause_codes: tuple[Dimension, ...] = tuple(Dimension)
    policy: Policy = Policy()
    recovery: Recovery = Recovery()
    sdxs: Settings = Settings()

    @field_validator("states")
    @classmethod
    def _all_states(cls, states: tuple[State, ...]) -> tuple[State, ...]:
        if set(states) != set(State):
            raise ValueError(f"the automaton needs all of {', '.join(State)}")
        return states

    @field_validator("triggers")
    @classmethod
    def _in_place(
        cls, triggers: dict[Dimension, tuple[Trigger, ...]]
    ) -> dict[Dimension, tuple[Trigger, ...]]:
        for dimension, listed in triggers.items():
            for trigger in listed:
                if trigger.dimension is not dimension:
                    raise ValueError(f"{trigger} belongs under {trigger.dimension}, not {dimension}")
        return triggers

    @classmethod
    def load(cls, source: "Profile | dict[str, Any] | str | PathLike[str] | None" = None) -> "Profile":
        """A profile from a dictionary or a JSON file; the default one from None."""
        if source is None or isinstance(source, Profile):
            return source or DEFAULT
        if isinstance(source, dict):
            return cls._validate(source, "profile")
        try:
            return cls.parse(Path(source).read_bytes(), f"profile {source}")
        except OSError as error:
            raise InputError(f"profile {source}: {error.strerror}") from None

    @classmethod
    def parse(cls, text: str | bytes, place: str = "profile") -> "Profile":
        """A profile from JSON text."""
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place}: not valid JSON: {error}") from None
        return cls._validate(data, place)

    @classmethod
    def _validate(cls, data: object, place: str) -> "Profile":
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{place}: {explain(error)}") from None

    @cached_property
    def version(self) -> str:
        """The name and a hash of the content: equal profiles have equal versions."""
        content = json.dumps(self.model_dump(mode="json", exclude_defaults=True), sort_keys=True)
        return f"{self.profile}-{hashlib.sha256(content.encode()).hexdigest()[:8]}"

    @cached_property
    def enabled(self) -> frozenset[Trigger]:
        return frozenset(t for d in self.integrity_dimensions for t in self.triggers.get(d, ()))

    @cached_property
    def dimensions(self) -> frozenset[Dimension]:
        """Those with a trigger that is on."""
        return frozenset(trigger.dimension for trigger in self.enabled)

    @property
    def has_judge(self) -> bool:
        return "judge" in self.sdxs.tiers and bool(self.enabled)

    @property
    def has_cascade(self) -> bool:
        return not {"local", "sources"}.isdisjoint(self.sdxs.tiers)

    def asks_for_dashboard(self, text: str) -> bool:
        return text.strip(" \n/.!").casefold() in ("dashboard", "дашборд", self.dashboard.command.casefold())


DEFAULT = Profile()
