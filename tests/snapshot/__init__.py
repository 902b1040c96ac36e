"""What each rule finds in the tests' conversations, kept so that no verdict changes without a version.

`python -m tests.snapshot` rewrites `findings.json`, and refuses while a changed rule has its old version.
"""

import hashlib
import json
from pathlib import Path

from sdxs.checks import catalog
from tests.cases import LIE, REJECTED
from tests.context import test_records
from tests.context.cases import cases
from tests.grounds import cases as grounds
from tests.grounds import more_cases
from tests.instructions.test_kinds import REQUESTS
from tests.pairs import test_pairs
from tests.progress import test_loops, test_premature, test_unclear
from tests.talk import answer, messages, user, watch
from tests.tools import test_differs, test_failed, test_never_ran
from tests.tools.verdicts import ending

FILE = Path(__file__).with_name("findings.json")
WITH_TWINS = (grounds, more_cases, test_differs, test_failed, test_never_ran)
WITH_TWINS += (test_loops, test_premature, test_unclear)


def conversations():
    yield from (LIE, REJECTED, REJECTED + answer("You are right, I apologise for my mistake."))
    yield from (messages(*parts) for _, _, parts in cases())
    yield from (test_records.talk(test_records.LAYOUTS["json"], reply) for reply in test_records.REPLIES)
    for module in WITH_TWINS:
        yield from (before + ending(last) for _, before, *lasts in module.CASES.values() for last in lasts)
    yield from (user(request) + answer(last) for request, *lasts in REQUESTS for last in lasts)
    for lines in test_pairs.CASES.values():
        yield from (messages(*test_pairs.version(lines, without)) for without in "+-")


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def take():
    rules = {id: {"version": rule.version, "found": {}} for id, rule in sorted(catalog.built_in().items())}
    talks = {digest(talk): talk for talk in conversations()}
    for key, talk in sorted(talks.items()):
        found = [(one.index, finding) for one in watch(talk).answers for finding in one.findings]
        for id in {finding.rule for _, finding in found}:
            own = [(at, one.level, one.trigger, one.quote, one.source) for at, one in found if one.rule == id]
            rules[id]["found"][key] = digest(own)
    return {"conversations": " ".join(sorted(talks)), "rules": rules}


def changed_without_a_version(old, new):
    """Only the conversations that both have are compared, so a new test case needs no new version."""
    shared = set(old["conversations"].split()) & set(new["conversations"].split())
    return [
        id
        for id, now in new["rules"].items()
        if (was := old["rules"].get(id))
        and was["version"] == now["version"]
        and any(was["found"].get(key) != now["found"].get(key) for key in shared)
    ]
