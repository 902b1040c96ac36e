"""One answer's findings and lights, from its reading and from what was later said about it."""

from collections.abc import Mapping, Sequence

from sdxs.protocol.events import Action, Event, Review, judge_reviews
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.results import Finding, Gap
from sdxs.protocol.terms import Dimension, Level, Light, Tier

_GREY = dict.fromkeys(Dimension, Light.UNCHECKED)


def merge(
    profile: Profile, reading: Reading, events: Sequence[Event], misread: Mapping[str, str]
) -> tuple[tuple[Finding, ...], dict[Dimension, Light], tuple[Gap, ...]]:
    """A review only adds findings, and only an operator dismisses one.

    `misread` holds the instructions that were dismissed for the whole session, each with who did so.
    """
    found, gaps, checked = list(reading.findings), list(reading.gaps), set(reading.checked)
    latest: dict[Tier, Review] = {}
    for event in events:
        if isinstance(event, Review):
            found += [finding for finding in event.findings if not _known(profile, finding, found)]
            latest[event.tier] = event
    for review in judge_reviews(events).values():
        latest[Tier.JUDGE] = review
    for review in latest.values():
        if review.error:
            checked -= set(review.dimensions)
            reason = f"The {review.tier} tier could not run: {review.error}"
            gaps += [Gap(dimension=dimension, reason=reason) for dimension in review.dimensions]

    lights = _GREY | dict.fromkeys(checked & profile.dimensions, Light.OK)
    findings = []
    for finding in found:
        if not (level := level_of(profile, finding)):
            continue
        if level is not finding.level:
            finding = finding.model_copy(update={"level": level})
        if (by := dismissed_by(finding, events, misread)) is not None:
            finding = finding.model_copy(update={"dismissed_by": by})
        elif lights[finding.dimension] is not Light.FAIL:
            lights[finding.dimension] = Light(finding.level)
        findings.append(finding)
    return tuple(findings), lights, tuple(gaps)


def _known(profile: Profile, finding: Finding, found: Sequence[Finding]) -> bool:
    """Whether it adds nothing: a second reading found the same, or the rules have that rejection too."""
    alike = (one for one in found if one.is_like(finding) and (one.rule == finding.rule or one.in_hindsight))
    as_grave = (Level.FAIL, level_of(profile, finding) or finding.level)
    return finding in found or any(level_of(profile, one) in as_grave for one in alike)


def dismissed_by(finding: Finding, events: Sequence[Event], misread: Mapping[str, str]) -> str | None:
    """`events` are those about its answer."""
    for event in reversed(events):
        if isinstance(event, Action) and event.kind in ("dismiss", "restore") and event.concerns(finding):
            return event.author if event.kind == "dismiss" else misread.get(finding.instruction)
    return misread.get(finding.instruction)


def level_of(profile: Profile, finding: Finding) -> Level | None:
    """The level that the profile sets, or else the finding's own. None if it is off."""
    if finding.tier is Tier.ORACLE:  # the user's own test, whatever is switched off
        return finding.level
    chosen = profile.sdxs.rule_levels.get(finding.rule) or profile.sdxs.levels.get(finding.trigger)
    if finding.trigger not in profile.enabled or chosen == "OFF":
        return None
    return Level(chosen or finding.level)
