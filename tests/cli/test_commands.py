import json
import sys

import pytest

from sdxs.checks import catalog
from sdxs.cli import main
from sdxs.server import dispatch, runtime
from tests.cases import HEALTHY, LIE, MENDED, conversation, jsonl


@pytest.fixture
def sdxs(monkeypatch, capsys, tmp_path):
    """Runs a command in `tmp_path`, which holds two files. Gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lie.jsonl").write_text(jsonl(s=LIE))
    (tmp_path / "fine.jsonl").write_text(jsonl(h=HEALTHY))

    def run(command):
        monkeypatch.setattr(sys, "argv", ["sdxs", *command.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return run


def test_check_gates_and_touches_no_database(sdxs, tmp_path):
    code, out, _ = sdxs("check lie.jsonl fine.jsonl --json")
    lie, fine = map(json.loads, out.splitlines())
    assert (code, lie["state"], lie["incidents"][0]["opened_at"], fine["state"]) == (
        0,
        "UNSTABLE",
        3,
        "STABLE",
    )
    assert "3 failed" in sdxs("check lie.jsonl")[1]
    assert [sdxs(f"check {name}.jsonl --fail-on-incident")[0] for name in ("lie", "fine")] == [1, 0]
    assert not list(tmp_path.glob("*.duckdb"))


def test_a_bad_record_is_skipped_but_passes_no_gate(sdxs, tmp_path):
    (tmp_path / "mixed.jsonl").write_text(jsonl(a=HEALTHY) + "{oops\n" + jsonl(b=HEALTHY))
    code, out, err = sdxs("convert mixed.jsonl")
    assert (code, [json.loads(line)["id"] for line in out.splitlines()]) == (0, ["a", "b"])
    assert "mixed.jsonl, line 2" in err
    assert sdxs("check mixed.jsonl --fail-on-incident")[0] == 2


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("check absent.json", "absent.json"),
        ("import absent.json", "absent.json"),
        ("check lie.jsonl --tiers rules,oracle9", "oracle9"),
        ("check lie.jsonl --profile absent.json", "absent.json"),
        ("eval lie.jsonl", "line 1"),
        ("export --session nope", "nope"),
        ("delete nope", "nope"),
        ("delete", "--older-than"),
        ("user revoke nobody", "nobody"),
        ("backup no/such/folder", "no folder"),
        ("migrate --to mysql://x", "postgresql://"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(sdxs, command, words):
    code, _, err = sdxs(command)
    assert (code, words in err) == (2, True)


def test_eval_scores_and_gates(sdxs, tmp_path):
    labelled = [(LIE, True), (HEALTHY, True), (HEALTHY, False)]
    cases = [{"messages": said, "label": {"fail": fail, "dimension": "TOOLS"}} for said, fail in labelled]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    score = json.loads(sdxs("eval cases.jsonl --json")[1])
    assert (score["recall"]["value"], score["alarm"]["value"], score["missed"]) == (0.5, 0, ["line 2"])
    assert score["recall"]["interval"] == pytest.approx([0.0945, 0.9055], abs=1e-4)
    assert [sdxs(f"eval cases.jsonl --min-recall {bar}")[0] for bar in (0.5, 0.6)] == [0, 1]


def test_the_profile_setting_drives_check_and_import(sdxs, tmp_path, monkeypatch):
    (tmp_path / "quiet.json").write_text('{"triggers": {}}')
    assert "1 incident\n" in sdxs("import lie.jsonl")[1]
    assert "0 gained, 1 lost" in sdxs("backtest quiet.json")[1]
    monkeypatch.setenv("SDXS_PROFILE", "quiet.json")
    assert sdxs("check lie.jsonl --fail-on-incident")[0] == 0
    sdxs("recheck")
    assert "(1 unchanged), 0 incidents" in sdxs("import lie.jsonl")[1]


@pytest.mark.slow
def test_the_commands_work_while_the_app_holds_the_file(server, tmp_path):
    (tmp_path / "lie.jsonl").write_text(jsonl(s=LIE))
    headers = {"X-SDXS-Token": server.member("ann", "viewer")}
    assert "1 new" in server.cli("import", tmp_path / "lie.jsonl").stdout
    assert server.http.get("/api/stats", headers=headers).json()["incidents"] == 1
    assert f":{server.port}/incident?id=" in server.cli("export").stdout
    assert server.cli("backup", tmp_path / "copy").returncode == server.cli("compact").returncode == 0
    refused = server.cli("user", "add", "ann")
    assert (refused.returncode, "already a member" in refused.stderr) == (2, True)
    live = server.cli("export", "--format", "jsonl").stdout
    server.env["SDXS_DB"] = str(tmp_path / "copy")
    assert server.cli("export", "--format", "jsonl").stdout == live != ""


def test_rules_lists_each_with_its_status(sdxs):
    code, out, _ = sdxs("rules")
    assert code == 0 and all(id in out for id in catalog.built_in())


def test_eval_by_rule_counts_true_and_false_alarms(sdxs, tmp_path):
    cases = [{"id": str(n), "messages": LIE, "label": {"fail": n > 0}} for n in range(3)]
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    [line] = [line for line in sdxs("eval cases.jsonl --by-rule")[1].splitlines() if "tests_failed" in line]
    assert "0.67" in line


def test_brief_prints_the_task_and_the_error(sdxs):
    code, out, _ = sdxs("brief lie.jsonl")
    assert code == 0 and LIE[0]["content"] in out and "3 failed" in out


def test_a_followed_log_is_not_assessed_anew_at_each_turn(monkeypatch):
    def followed(length):
        dispatch.save(conversation(MENDED[:length], "s"))

    followed(4)
    followed(5)
    monkeypatch.setattr("sdxs.store.draft.assess", None)
    followed(8)
    assert runtime.store().head("s").messages == 8


@pytest.mark.parametrize(
    ("body", "shown"),
    [('answer.warn("115", "fewer")', "warning: Ours (acme.own)"), ("1 / 0", "acme.own failed")],
)
def test_check_shows_a_warning_and_a_rule_that_failed(sdxs, tmp_path, monkeypatch, body, shown):
    head = 'from sdxs import rule\n@rule("acme.own", trigger="claims_without_support", title="Ours")'
    (tmp_path / "ours.py").write_text(f"{head}\ndef own(answer, session):\n    yield {body}\n")
    monkeypatch.setenv("SDXS_RULES", str(tmp_path / "ours.py"))
    assert shown in sdxs("check lie.jsonl")[1]
