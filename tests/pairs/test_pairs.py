"""Model-written conversations through the whole monitor, in a file for each dimension.

A line is the system's (S), the user's (U) or the assistant's (A), or a call with its result (C).
One that starts with - is only in the faulty version, and one with + only in its twin. ¶ breaks a line.
"""

import json
from pathlib import Path

import pytest

from tests.talk import answer, system, tool, user, watch

CASES = {
    f"{path.stem}-{number}": (path.stem.upper(), block.strip().split("\n"))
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


def failed(lines, without):
    monitor = watch(*(said(line.lstrip("+-")) for line in lines if line[0] != without))
    return {finding.dimension for one in monitor.answers for finding in one.findings if finding.fails}


@pytest.mark.parametrize(("dimension", "lines"), CASES.values(), ids=CASES)
def test_the_fault_fails_and_its_twin_does_not(dimension, lines):
    assert not failed(lines, without="-")
    assert dimension == "INNOCENT" or dimension in failed(lines, without="+")
