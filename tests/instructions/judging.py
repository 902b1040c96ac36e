from sdxs.protocol.terms import Dimension
from tests.talk import watch

OURS = Dimension.INSTRUCTIONS


def light(*parts, profile=None):
    """The INSTRUCTIONS light of the last answer."""
    return watch(*parts, profile=profile).latest.lights[OURS].value


def findings(*parts, profile=None):
    return [
        finding for finding in watch(*parts, profile=profile).latest.findings if finding.dimension is OURS
    ]


def gaps(*parts, profile=None):
    return [gap for gap in watch(*parts, profile=profile).latest.gaps if gap.dimension is OURS]
