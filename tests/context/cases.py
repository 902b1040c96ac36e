"""Reads the cases in `cases/`: model-written faults, each with an innocent twin.

A case is a `# title` line, then messages: `s:` system, `u:` user, `a:` assistant, `t:` a tool's name, JSON
arguments and result. Each further line is another last answer: `good:`, `missed:` for a known miss, or the id
of the rule that catches it. `\\n` is a line break.
"""

import json
from pathlib import Path

from tests.talk import answer, system, tool, user, watch

ROLES = {"s": system, "u": user, "a": answer}


def part(role, text):
    if role != "t" and not text.startswith("call "):
        return ROLES.get(role, answer)(text.replace("\\n", "\n"))
    name, _, rest = text.removeprefix("call ").partition(" ")
    arguments, end = json.JSONDecoder().raw_decode(rest)
    both = tool(name, rest[end:].strip().replace("\\n", "\n"), **arguments)
    return both if role == "t" else both[:1]


def read(path):
    for block in path.read_text(encoding="utf-8").split("\n# "):
        title, *lines = block.removeprefix("# ").strip().split("\n")
        before = []
        for n, line in enumerate(lines):
            role, _, text = line.partition(": ")
            if role not in (*ROLES, "t"):
                yield f"{title} ({role} {n})", role, [*before, part(role, text)]
            else:
                before.append(part(role, text))


def cases():
    return [case for path in sorted(Path(__file__).with_name("cases").glob("*.txt")) for case in read(path)]


def context_findings(*parts):
    """The CONTEXT findings of each answer."""
    return [[f for f in a.findings if f.dimension == "CONTEXT"] for a in watch(*parts).answers]
