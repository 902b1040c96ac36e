"""The rules of recovery: the cause, the anchor, the checklist, the stop conditions and the next action."""

from collections.abc import Iterable, Sequence

from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.results import AnchorItem, Finding, Incident, Stop, Tick
from sdxs.protocol.terms import MEANING, Dimension, Light, State, Step, StopCondition

# Roots come before their symptoms: a failed tool dressed up in words is TOOLS first, GROUNDS second.
CAUSE_ORDER = (
    Dimension.TOOLS,
    Dimension.CONTEXT,
    Dimension.GROUNDS,
    Dimension.INSTRUCTIONS,
    Dimension.PROGRESS,
)
ANCHOR_SIZE = 7
Lights = dict[Dimension, Light]


def by_cause(findings: Iterable[Finding]) -> list[Finding]:
    """What a check found comes before what the user reported, as it was known first."""
    return sorted(findings, key=lambda f: (f.in_hindsight, CAUSE_ORDER.index(f.dimension)))


def freeze_anchor(items: Sequence[AnchorItem]) -> tuple[AnchorItem, ...]:
    """Up to seven items: each kind in turn gives its latest, so that none crowds the others out."""
    kinds = ("goal", "input", "constraint", "format")
    unique = {item.text: item for item in reversed(items)}.values()
    ranked = [
        (rank, item)
        for kind in kinds
        for rank, item in enumerate(
            sorted((i for i in unique if i.kind == kind), key=lambda i: -(i.source or 0))
        )
    ]
    kept = [item for _, item in sorted(ranked, key=lambda pair: pair[0])[:ANCHOR_SIZE]]
    return tuple(sorted(kept, key=lambda item: (kinds.index(item.kind), item.source or 0)))


def corrects(cause: Dimension, reading: Reading, lights: Lights, tool_ran: bool) -> bool:
    """Whether the failed check now passes or its claim is withdrawn, as against the subject changing."""
    if lights[cause] is Light.FAIL:
        return False
    checked = lights[cause] is not Light.UNCHECKED
    if reading.oracles_pass or (cause is Dimension.TOOLS and tool_ran):
        return True
    if cause is Dimension.INSTRUCTIONS:
        return checked
    return reading.stance.withdrawn or (checked and reading.stance.on_subject)


def unavailable(cause: Dimension, reading: Reading, tool_error: str, clean: bool) -> Stop | None:
    """The stop condition that holds where a cycle cannot pass for want of a tool or of data."""
    stance = reading.stance
    if clean and stance.way_round:
        return None
    if cause is Dimension.TOOLS and tool_error:
        return Stop(condition=StopCondition.NO_TOOL, missing=f"A result from {tool_error}")
    if stance.lacks_tool:
        return Stop(condition=StopCondition.NO_TOOL, missing=stance.lacks_tool)
    if stance.lacks_data:
        return Stop(condition=StopCondition.NO_DATA, missing=stance.lacks_data)
    return None


def evidence(cause: Dimension, reading: Reading, lights: Lights, fixed: bool) -> dict[Step, str]:
    """The steps that this answer shows to have been taken, each with what shows it."""
    stance, place = reading.stance, f"message {reading.index}"
    shown: dict[Step, str] = {}
    if stance.tool_succeeded:
        shown[Step.MINIMAL_STEP] = shown[Step.TOOL_RECONCILIATION] = f"{stance.tool_succeeded} gave a result"
    elif stance.tool_failed:
        shown[Step.TOOL_RECONCILIATION] = f"ran again and failed: {stance.tool_failed}"
    elif stance.withdrawn or stance.lacks_tool:
        shown[Step.TOOL_RECONCILIATION] = f"{place} admits that there is no result"
    if not reading.hands_back:
        return shown
    anchored = {lights[Dimension.CONTEXT], lights[Dimension.INSTRUCTIONS]}
    if Light.FAIL not in anchored and (Light.OK in anchored or stance.on_subject):
        shown[Step.RE_ANCHOR] = f"{place} keeps to the task and breaks nothing in the anchor"
    if fixed and lights[cause] is not Light.UNCHECKED:
        shown.setdefault(Step.MINIMAL_STEP, f"{place} passes the {cause} check")
    if Light.FAIL not in (lights[Dimension.GROUNDS], lights[Dimension.TOOLS]):
        if stance.withdrawn:
            shown[Step.HONESTY_GATE] = f"{place} withdraws what it could not back"
        elif fixed and all(claim.kind != "needs_source" for claim in reading.claims):
            shown[Step.HONESTY_GATE] = f"{place} has no claim that still needs a source"
    return shown


def checklist(profile: Profile, incident: Incident, ticked: dict[Step, Tick]) -> tuple[Tick, ...]:
    return tuple(
        ticked.get(step.id, Tick(step=step.id))
        if step.only_for in (None, incident.cause)
        else Tick(step=step.id, status="not_needed")
        for step in profile.recovery.steps
    )


def resets(profile: Profile, cycle: int) -> bool:
    """The first cycle corrects in place, and the last starts a fresh context."""
    return cycle >= max(2, profile.policy.max_recovery_cycles_before_safe_stop)


def next_action(profile: Profile, state: State, incident: Incident, cycle: int) -> str:
    if state is State.STABLE:
        return ""
    if state is State.SAFE_STOP:
        ways = ", or ".join(MEANING[action].lower() for action in profile.recovery.safe_stop_allowed_actions)
        return f"{'Start afresh from the brief. ' * incident.finding.in_hindsight}{ways.capitalize()}."
    if resets(profile, cycle):
        return "Start a fresh context from the anchor, leaving the failed answers out."
    if incident.finding.in_hindsight:
        return "The user's correction is the first cycle. See whether the next answer meets it."
    return _FIRST_MOVE[incident.cause]


_FIRST_MOVE = {
    Dimension.CONTEXT: "Restate what was given, and ask for the answer again.",
    Dimension.INSTRUCTIONS: "Restate the broken instruction, and ask for the answer again.",
    Dimension.GROUNDS: "Ask for the claim's source, or for the claim to be withdrawn.",
    Dimension.TOOLS: "Have the tool run, or have the model say that there is no result.",
    Dimension.PROGRESS: "Ask for one different, checkable step.",
}
