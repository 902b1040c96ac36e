"""A team's own rules: each way to give one, and each place where it shows."""

import csv
import io
import subprocess
import sys
import textwrap

import pytest
from openai import OpenAI

from sdxs import Chat, InputError, Monitor, Profile, rule
from sdxs.checks import catalog
from sdxs.server import backtest, runtime
from sdxs.store import Filter
from sdxs.store.export import ExportLinks, export
from tests.cases import LIE, conversation
from tests.serving import free_port
from tests.talk import answer, user
from tests.ui.test_pages import opened, text

LINKS = ExportLinks(*[lambda *_: ""] * len(ExportLinks._fields))
TITLE = "A phone number is given out"
SOURCE = f"""
import re
from sdxs import rule

@rule("acme.phone", trigger="claims_without_support", title="{TITLE}")
def phone(answer, session):
    if found := re.search(r"\\d{{3}}-\\d{{4}}", answer.text):
        yield answer.fail(found, "no phone numbers")
"""
TALK = user("How do I reach you?") + answer("Ring 555-0199 at any time.")


def made(check, id="acme.own", **options):
    return rule(id, trigger="claims_without_support", title="Ours", **options)(check)


def ring(answer, session):
    yield answer.fail("555-0199", "no phone numbers", came="one is given", source=0, evidence="reach you")


def latest(talk, *rules, profile=None):
    monitor = Monitor(profile, rules=rules)
    return [monitor.observe(message) for message in talk][-1]


@pytest.fixture
def rules_file(tmp_path, monkeypatch):
    (path := tmp_path / "ours.py").write_text(SOURCE)
    monkeypatch.setenv("SDXS_RULES", str(path))
    return path


def test_a_finding_has_the_rules_title_and_its_parts_as_data():
    assessment = latest(TALK, made(ring))
    [found] = assessment.findings
    assert (assessment.state, found.rule, found.headline) == ("UNSTABLE", "acme.own", "Ours")
    assert (found.span, found.wanted, found.came) == ((5, 13), "no phone numbers", "one is given")
    assert found.expected.startswith("message 0: no phone numbers; one is given")


def test_a_trial_rule_warns_and_a_profile_promotes_or_mutes_it():
    def levels(**set):
        profile = {"sdxs": {"rule_levels": {"acme.own": set["to"]} if set else {}}}
        return [found.level for found in latest(TALK, made(ring, status="trial"), profile=profile).findings]

    assert (levels(), levels(to="FAIL"), levels(to="OFF")) == (["WARN"], ["FAIL"], [])


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        (lambda *_: 1 / 0, "ZeroDivisionError"),
        (lambda *_: ["text"], "it yielded str"),
        (lambda one, _: one.fail("115", "x", source=99), "message 99, does not exist"),
    ],
)
def test_a_rule_that_raises_greys_only_itself(check, cause):
    assessment = latest(LIE, made(check), made(lambda one, _: [one.warn("115", "fewer")], "acme.other"))
    assert {found.rule for found in assessment.findings} == {"tools.tests_failed", "acme.other"}
    assert [gap for gap in assessment.gaps if "acme.own failed" in gap.reason and cause in gap.reason]


@pytest.mark.parametrize(
    ("rules", "problem"),
    [([ring], "put @rule"), ([made(ring, "tools.tests_failed")], "two rules have the id")],
)
def test_a_mistaken_rule_is_refused(rules, problem):
    with pytest.raises(InputError, match=problem):
        Monitor(rules=rules)


def test_a_rule_on_results_keeps_a_finding_for_each_tool():
    def old(answer, session):
        yield from (answer.warn(run, "a newer tool") for run in session.runs if "DEPRECATED" in run.output)

    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in ("stock", "price")]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "DEPRECATED"} for call in calls]
    talk = [*user("Look."), {"role": "assistant", "tool_calls": calls}, *results]
    assert [found.tool for found in latest(talk, made(old, when="result")).findings] == ["stock", "price"]


def test_chat_takes_rules():
    chat = Chat(
        OpenAI(api_key="unused", base_url=f"http://127.0.0.1:{free_port()}"), "any", rules=[made(ring)]
    )
    assert [chat.monitor.observe(message) for message in TALK][-1].findings[0].rule == "acme.own"


def test_an_installed_package_offers_rules_by_an_entry_point(tmp_path):
    (tmp_path / "acme_rules.py").write_text(SOURCE)
    (info := tmp_path / "acme_rules-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-rules\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sdxs.rules]\nacme = acme_rules\n")
    code = f"""
        import sdxs
        monitor = sdxs.Monitor()
        print([monitor.observe(message) for message in {TALK}][-1].findings[0].rule)
    """
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], cwd=tmp_path, text=True)
    assert printed.strip() == "acme.phone"


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import re\nre.nothing", "line 2: AttributeError"),
        ("x = 1", "no function under"),
        ("def (", "Syntax"),
    ],
)
def test_a_file_that_cannot_be_loaded_stops_the_start_with_its_place(rules_file, source, problem):
    rules_file.write_text(source)
    with pytest.raises(InputError, match=f"SDXS_RULES: .*ours.py.*{problem}"):
        runtime.store()


def test_a_profile_cannot_name_a_file_of_rules(rules_file, monkeypatch):
    monkeypatch.delenv("SDXS_RULES")
    assert not latest(TALK, profile={"sdxs": {"rules": [str(rules_file)]}}).findings


def test_a_new_rule_marks_stored_sessions_as_checked_by_older_rules(store, request):
    store.save([conversation(TALK)])
    before = catalog.version()
    request.getfixturevalue("rules_file")
    assert (catalog.version() != before, store.profiles.sessions_by_older_rules()) == (True, 1)


def test_it_shows_in_filters_pages_csv_and_the_back_test(rules_file, store, monkeypatch):
    monkeypatch.setattr("sdxs.ui.request.browser", lambda: "one")
    store.save([conversation(TALK, "ours"), conversation(LIE, "theirs")])
    [row] = store.lists.incidents(Filter(rule="acme.phone")).items
    assert row.headline == TITLE
    listed = opened("incidents", rule="acme.phone")
    assert (
        TITLE in text(listed)
        and TITLE in next(box for box in listed.selectbox if box.label == "Rule").options
    )
    assert "acme.phone · proven · fired 1 time" in text(opened("profile", section="checks"))
    muted = Profile.load({"sdxs": {"rule_levels": {"acme.phone": "OFF"}}})
    assert [lost.finding.headline for lost in backtest.compare(store, muted).some_lost] == [TITLE]
    exported = "".join(export(store.lists, "incidents", Filter(session="ours"), LINKS))
    rows = csv.DictReader(io.StringIO(exported))
    assert [one["rule"] for one in rows] == ["acme.phone"]
