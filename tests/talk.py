"""Short ways to write a conversation in a test."""

import json

from sdxs import Monitor
from sdxs.checks import catalog


def system(text):
    return [{"role": "system", "content": text}]


def user(text):
    return [{"role": "user", "content": text}]


def answer(text):
    return [{"role": "assistant", "content": text}]


def tool(name, result, /, **arguments):
    """A call and its result."""
    call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result},
    ]


def messages(*parts):
    return [message for part in parts for message in part]


def watch(*parts, profile=None):
    """A monitor that has seen the conversation, with no rule failing on the way."""
    monitor = Monitor(profile)
    for message in messages(*parts):
        assessment = monitor.observe(message)
        assert not [gap for gap in assessment.gaps if " failed (" in gap.reason]
    return monitor


def caught(finding):
    """Whether a rule gave the most that it has earned, on evidence from before the answer."""
    return not finding.in_hindsight and (finding.fails or catalog.built_in()[finding.rule].status == "trial")
