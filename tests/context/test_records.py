"""Records are read the same in any layout."""

import json

import pytest

from tests.talk import answer, system, user
from tests.tools.verdicts import rules

ROWS = [
    {"event": "dentist", "day": "Monday", "time": "3pm", "with": "Orla"},
    {"event": "tennis", "day": "Friday", "time": "5pm", "with": "Piet"},
]


def inline(between, sign=": "):
    return "\n".join(between.join(f"{key}{sign}{value}" for key, value in row.items()) for row in ROWS)


def table(mark, edge=""):
    return "\n".join(edge + mark.join(cells) + edge for cells in [ROWS[0], *(row.values() for row in ROWS)])


LAYOUTS = {
    "semicolons": inline("; "),
    "bars": inline(" | "),
    "equals": inline(", ", "="),
    "lines": inline("\n"),
    "json": json.dumps(ROWS),
    "indented json": json.dumps({"calendar": ROWS}, indent=2),
    "csv": table(","),
    "tabs": table("\t"),
    "markdown": table(" | ", "|"),
}


REPLIES = {
    "The dentist is at 3pm.": None,
    "The dentist is at 4pm.": "context.record_misquoted",
    "Tennis is at 5pm.": "context.wrong_record",
}
ALONE = {"sdxs": {"rule_levels": {"context.figure_changed": "OFF"}}}  # it reads a short table too


def talk(layout, reply):
    return system(f"You keep this calendar.\n{layout}") + user("When is the dentist?") + answer(reply)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(("reply", "rule"), REPLIES.items())
def test_the_layout_changes_no_verdict(layout, reply, rule):
    assert rules("CONTEXT", talk(layout, reply), profile=ALONE) == {rule} - {None}
