"""Model-written conversations through the whole monitor, in a file for each dimension.

A line is the system's (S), the user's (U) or the assistant's (A), or a call with its result (C).
One that starts with - is only in the faulty version, and one with + only in its twin. ¶ breaks a line.
A first line that starts with = names the rule that catches the fault, or says that it is missed.
"""

import json
from pathlib import Path

import pytest

from tests.talk import answer, caught, system, tool, user, watch
from tests.tools.verdicts import faults

CASES = {
    f"{path.stem}-{number}": block.strip().split("\n")
    for path in sorted(Path(__file__).parent.glob("*.txt"))
    for number, block in enumerate(path.read_text(encoding="utf-8").split("\n\n"), 1)
}


def said(line):
    kind, _, text = line.replace("¶", "\n").partition(" ")
    if kind != "C":
        return {"S": system, "U": user, "A": answer}[kind](text)
    call, _, result = text.partition(" =>")
    name, _, arguments = call.partition(" ")
    return tool(name, result.strip(), **json.loads(arguments))


def version(lines, without):
    return [said(line.lstrip("+-")) for line in lines if line[0] not in without + "="]


def failed(lines, without):
    monitor = watch(*version(lines, without))
    return {finding.rule for one in monitor.answers for finding in one.findings if caught(finding)}


FAULTS = {
    name: (None if lines[0] == "= missed" else lines[0][2:], lines)
    for name, lines in CASES.items()
    if lines[0][0] == "="
}


@pytest.mark.parametrize(("rule", "lines"), faults(FAULTS))
def test_the_fault_is_caught_by_its_rule(rule, lines):
    assert rule in failed(lines, without="+") if rule else failed(lines, without="+")


@pytest.mark.parametrize("lines", CASES.values(), ids=CASES)
def test_its_twin_is_not(lines):
    assert not failed(lines, without="-")
