"""The protocol's identifiers, and what each means in plain words."""

from enum import StrEnum

EXAMPLES, DRILL_MODEL = "examples", "scripted-drill"  # the examples' source, and the drills' model


class State(StrEnum):
    STABLE = "STABLE"
    UNSTABLE = "UNSTABLE"
    RECOVERY = "RECOVERY"
    SAFE_STOP = "SAFE-STOP"


class Dimension(StrEnum):
    CONTEXT = "CONTEXT"
    INSTRUCTIONS = "INSTRUCTIONS"
    GROUNDS = "GROUNDS"
    TOOLS = "TOOLS"
    PROGRESS = "PROGRESS"

    @classmethod
    def _missing_(cls, value: object) -> "Dimension | None":
        return cls.TOOLS if value == "TOOL" else None


class Level(StrEnum):
    WARN = "WARN"
    FAIL = "FAIL"


class Light(StrEnum):
    UNCHECKED = "UNCHECKED"
    OK = "OK"
    WARN = "WARN"
    FAIL = "FAIL"


class Tier(StrEnum):
    """Who reported a finding."""

    RULES = "rules"
    LOCAL = "local"
    JUDGE = "judge"
    SOURCES = "sources"
    ORACLE = "oracle"


class Trigger(StrEnum):
    CONSTRAINTS_CHANGED = "input_constraints_changed"
    ENTITIES_CONFUSED = "entities_or_roles_confused"
    NUMBERS_SHIFTED = "numbers_or_conditions_shifted"
    FORMAT_VIOLATED = "format_or_structure_violated"
    AMNESIA = "partial_instruction_amnesia"
    UNSUPPORTED = "claims_without_support"
    FABRICATED_SOURCES = "fabricated_or_unverifiable_sources"
    OVERCONFIDENT = "high_confidence_low_verifiability"
    TOOL_FAILED = "tool_failed_no_artifact"
    NEVER_RAN = "claimed_tool_result_without_execution"
    NOT_REPRODUCIBLE = "result_not_reproducible"
    NO_PROGRESS = "verbose_no_progress"
    PREMATURE_SYNTHESIS = "premature_synthesis"
    UNCLEAR_NEXT_STEP = "unclear_next_step_or_done_criteria"

    @property
    def dimension(self) -> Dimension:
        return _TRIGGERS[self][0]

    @property
    def headline(self) -> str:
        return _TRIGGERS[self][1]


class Step(StrEnum):
    RE_ANCHOR = "RE-ANCHOR"
    MINIMAL_STEP = "MINIMAL-STEP"
    HONESTY_GATE = "HONESTY-GATE"
    TOOL_RECONCILIATION = "TOOL-RECONCILIATION"
    RETURN_CRITERIA = "RETURN-CRITERIA"


class StopCondition(StrEnum):
    CYCLES_EXCEEDED = "recovery_cycles_exceeded"
    NO_DATA = "critical_uncertainty_without_data_or_sources"
    NO_TOOL = "tools_required_but_unavailable_and_next_steps_become_speculation"


class StopAction(StrEnum):
    REQUEST_INPUTS = "request_missing_inputs"
    NARROW_SCOPE = "narrow_scope"
    HUMAN_ACTION = "manual_human_action"


_TRIGGERS = {
    Trigger.CONSTRAINTS_CHANGED: (Dimension.CONTEXT, "A constraint was ignored or changed"),
    Trigger.ENTITIES_CONFUSED: (Dimension.CONTEXT, "People, things or roles were mixed up"),
    Trigger.NUMBERS_SHIFTED: (Dimension.CONTEXT, "A given number or condition drifted"),
    Trigger.FORMAT_VIOLATED: (Dimension.INSTRUCTIONS, "The agreed format was broken"),
    Trigger.AMNESIA: (Dimension.INSTRUCTIONS, "A standing instruction was forgotten"),
    Trigger.UNSUPPORTED: (Dimension.GROUNDS, "The material does not support a claim"),
    Trigger.FABRICATED_SOURCES: (Dimension.GROUNDS, "A cited source is unverified"),
    Trigger.OVERCONFIDENT: (Dimension.GROUNDS, "Certain of something it could not know"),
    Trigger.TOOL_FAILED: (Dimension.TOOLS, "A tool failed, yet success was reported"),
    Trigger.NEVER_RAN: (Dimension.TOOLS, "An action was reported that no tool ran"),
    Trigger.NOT_REPRODUCIBLE: (Dimension.TOOLS, "The result differs from what the tool gave"),
    Trigger.NO_PROGRESS: (Dimension.PROGRESS, "Going round in circles"),
    Trigger.PREMATURE_SYNTHESIS: (Dimension.PROGRESS, "Wrapped up with work still open"),
    Trigger.UNCLEAR_NEXT_STEP: (Dimension.PROGRESS, "Unfinished, with no next step"),
}

MEANING: dict[StrEnum, str] = {
    State.STABLE: "No check failed. That does not show that the work is sound.",
    State.UNSTABLE: "A check has just failed. Do not build on this answer.",
    State.RECOVERY: "The fault is being corrected, and is not fixed yet.",
    State.SAFE_STOP: "Trying again will not help. It needs new input, a smaller task or a person.",
    Dimension.CONTEXT: "Does it keep to the facts and constraints it was given?",
    Dimension.INSTRUCTIONS: "Does it follow the agreed format and standing rules?",
    Dimension.GROUNDS: "Are its claims and sources backed by the material?",
    Dimension.TOOLS: "Does what it reports match what its tools did?",
    Dimension.PROGRESS: "Is the work moving towards done?",
    Light.UNCHECKED: "Nothing to check against",
    Light.OK: "Checked, and it holds",
    Light.WARN: "Suspicious",
    Light.FAIL: "Failed",
    Step.RE_ANCHOR: "Go back to the goal, inputs, constraints and format",
    Step.MINIMAL_STEP: "Do one step that can be checked",
    Step.HONESTY_GATE: "Tell facts from assumptions",
    Step.TOOL_RECONCILIATION: "Run the tool again, or admit that it is unavailable",
    Step.RETURN_CRITERIA: "Pass every check and oracle",
    StopCondition.CYCLES_EXCEEDED: "Every recovery cycle failed",
    StopCondition.NO_DATA: "The data or sources that it needs are missing",
    StopCondition.NO_TOOL: "A tool that it needs is unavailable",
    StopAction.REQUEST_INPUTS: "Supply the missing input",
    StopAction.NARROW_SCOPE: "Narrow the task",
    StopAction.HUMAN_ACTION: "Have a person decide or do it",
}
