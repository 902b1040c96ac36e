"""One answer's findings and lights, from its reading and from what was later said about it."""

from collections.abc import Sequence

from sdxs.protocol.events import Event, Review
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.results import Finding, Gap
from sdxs.protocol.terms import Dimension, Light, Tier, Trigger

_GREY = dict.fromkeys(Dimension, Light.UNCHECKED)


def merge(
    profile: Profile, reading: Reading, events: Sequence[Event]
) -> tuple[tuple[Finding, ...], dict[Dimension, Light], tuple[Gap, ...]]:
    """A review only adds findings, and only an operator dismisses one."""
    found, gaps, checked = list(reading.findings), list(reading.gaps), set(reading.checked)
    dismissed: dict[Trigger | None, str] = {}
    latest: dict[Tier, Review] = {}
    for event in events:
        if isinstance(event, Review):
            found += [finding for finding in event.findings if finding not in found]
            latest[event.tier] = event
        elif event.kind == "dismiss":
            dismissed[event.trigger] = event.author
        elif event.kind == "restore":
            dismissed.pop(event.trigger, None)
    for review in latest.values():
        if review.error:
            checked -= set(review.dimensions)
            reason = f"The {review.tier} tier could not run: {review.error}"
            gaps += [Gap(dimension=dimension, reason=reason) for dimension in review.dimensions]

    lights = _GREY | dict.fromkeys(checked & profile.dimensions, Light.OK)
    findings = []
    for finding in found:
        if finding.tier is not Tier.ORACLE:  # an oracle is the user's own test, whatever is switched off
            if finding.trigger not in profile.enabled:
                continue
            if level := profile.sdxs.levels.get(finding.trigger):
                finding = finding.model_copy(update={"level": level})
        if finding.trigger in dismissed:
            finding = finding.model_copy(update={"dismissed_by": dismissed[finding.trigger]})
        elif lights[finding.dimension] is not Light.FAIL:
            lights[finding.dimension] = Light(finding.level)
        findings.append(finding)
    return tuple(findings), lights, tuple(gaps)
